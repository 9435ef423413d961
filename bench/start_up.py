"""Times `repjudge score` on one short row, and measures its peak memory on more and longer ones."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run(command: Path, rows: list[dict[str, str]]) -> tuple[float, float]:
    """Seconds, and peak resident MB."""
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
        file.flush()
        start = time.perf_counter()
        process = subprocess.Popen([command, "score", file.name], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"{command} score failed. Run `make demo` to see why.")
        return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def sum_row(number: int, steps: int) -> dict[str, str]:
    working = " ".join(f"Adding one gives {number + step + 1}." for step in range(steps))
    return {"question": f"What is {number} + {steps}?", "response": working}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", type=Path, default=ROOT / "build" / "repjudge")
    command = parser.parse_args().command
    run(command, [sum_row(7, 3)])
    print(f"one short row: {statistics.median(run(command, [sum_row(7, 3)])[0] for _ in range(5)):.2f} s")
    for title, rows in {
        "100 rows": [sum_row(number, 5) for number in range(100)],
        "400 rows": [sum_row(number, 5) for number in range(400)],
        "one row of 8,000 tokens": [sum_row(100, 1000)],
    }.items():
        print(f"{title}: {run(command, rows)[1]:.0f} MB")


if __name__ == "__main__":
    main()

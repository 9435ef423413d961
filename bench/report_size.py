"""Times `report` on many generated rows, and gives its memory and the page's size."""

import argparse
import json
import random
import resource
import subprocess
import tempfile
from pathlib import Path

COMMAND = Path(__file__).resolve().parent.parent / "build" / "repjudge"


def write_rows(path: Path, count: int) -> None:
    draw = random.Random(0)
    with path.open("w") as file:
        for number in range(count):
            score = round(draw.uniform(1, 5), 3)
            row = {
                "topic": f"topic {number % 20}",
                "question": f"Question {number // 2}?",
                "response": "A sentence of the answer. " * draw.randrange(1, 20),
                "quality_score": score,
                "total_score": score,
                "passed": score >= 4,
            }
            print(json.dumps(row), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    count = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        rows, page = Path(folder) / "rows.jsonl", Path(folder) / "report.html"
        write_rows(rows, count)
        subprocess.run([COMMAND, "report", rows, "--by", "topic", "-o", page], check=True)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{count:,} rows, {rows.stat().st_size / 1e6:.0f} MB: a page of {page.stat().st_size / 1e3:.0f} KB,")
        print(f"in {usage.ru_utime + usage.ru_stime:.1f} s of CPU and {usage.ru_maxrss / 1024:.0f} MiB of memory")


if __name__ == "__main__":
    main()

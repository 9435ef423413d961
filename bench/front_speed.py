"""Times the same rows through the command, Python and the server, and checks that the scores agree."""

import argparse
import http.client
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
COMMAND = ROOT / "build" / "repjudge"
DTYPE = "int8"  # The scores must be equal, and a GPU's bf16 depends on the batch.
PYTHON = """
import json, sys
sys.path.insert(0, sys.argv[1])
import repjudge
rows = [json.loads(line) for line in open(sys.argv[2], encoding="utf-8")]
probe = repjudge.Probe.load(sys.argv[3], threads=int(sys.argv[4]), device=sys.argv[5], dtype=sys.argv[6])
for row in probe.score_rows(rows):
    print(json.dumps(row))
"""


def printed_rows(*words: object) -> list[dict[str, Any]]:
    printed = subprocess.run(list(map(str, words)), capture_output=True, check=True).stdout
    return list(map(json.loads, printed.splitlines()))


def flags_of(options: argparse.Namespace) -> list[str]:
    return ["--probe", options.probe, "--threads", str(options.threads), "--device", options.device, "--dtype", DTYPE]


def through_command(path: Path, options: argparse.Namespace) -> list[dict[str, Any]]:
    return printed_rows(COMMAND, "score", path, *flags_of(options))


def through_python(path: Path, options: argparse.Namespace) -> list[dict[str, Any]]:
    package = ROOT / "build" / "python"
    return printed_rows(
        sys.executable, "-c", PYTHON, package, path, options.probe, options.threads, options.device, DTYPE
    )


def through_server(path: Path, options: argparse.Namespace) -> list[dict[str, Any]]:
    words = [str(COMMAND), "serve", "--port", "0", *flags_of(options)]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(int(line.rsplit(":", 1)[1]) for line in server.stderr or () if line.startswith("Listening"))

            def ask(rows: list[bytes]) -> list[dict[str, Any]]:
                connection = http.client.HTTPConnection("127.0.0.1", port)
                connection.request("POST", "/v1/score", b'{"rows": [%s]}' % b",".join(rows), {"Connection": "close"})
                return json.load(connection.getresponse())["rows"]

            lines, each = path.read_bytes().splitlines(), options.request_rows
            with ThreadPoolExecutor(options.clients) as pool:
                replies = pool.map(ask, (lines[first : first + each] for first in range(0, len(lines), each)))
                return [row for reply in replies for row in reply]
        finally:
            server.terminate()
            server.communicate()


FRONTS: dict[str, Callable[[Path, argparse.Namespace], list[dict[str, Any]]]] = {
    "command": through_command,
    "Python": through_python,
    "server": through_server,
}


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="JSON Lines with question and response")
    parser.add_argument("--rows", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--request-rows", type=int, default=1)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--probe", default="reasoning")
    options = parser.parse_args()

    with options.data.open(encoding="utf-8") as file:
        rows = [
            {name: row[name] for name in ("question", "response")}
            for row in map(json.loads, islice(file, options.rows))
        ]
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in FRONTS}
    totals = set()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        # Taking turns spreads a machine's slow spells over all three. Each time includes starting and loading.
        for name, front in list(FRONTS.items()) * options.rounds:
            start, used = time.perf_counter(), cpu_seconds()
            totals.add(tuple(row["total_score"] for row in front(path, options)))
            times[name].append((time.perf_counter() - start, cpu_seconds() - used))
    if len(totals) != 1:
        sys.exit("The scores differ.")

    medians = {name: list(map(statistics.median, zip(*samples, strict=True))) for name, samples in times.items()}
    print("| Front | Rows/s | Of the command's | CPU seconds |\n|---|---|---|---|")
    for name, (wall, cpu) in medians.items():
        print(f"| {name} | {len(rows) / wall:.2f} | {medians['command'][0] / wall:.0%} | {cpu:.1f} |")


if __name__ == "__main__":
    main()

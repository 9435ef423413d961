"""Times `repjudge judge`, from start to exit, against a loopback server that answers after a fixed delay.

python bench/judge_throughput.py DATA
"""

import argparse
import asyncio
import itertools
import json
import re
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import cast

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = 5
# Every question ends in this, so that one fixed reply has quotes that are looked for and found.
ENDING = "Answer with care."


def fixed_response() -> bytes:
    verdict = {"reason": "It does what was asked, with one small slip. " * 2, "quote": ENDING, "score": 4}
    content = dict.fromkeys(["relevance", "completeness", "factuality", "readability"], verdict)
    body = json.dumps({"choices": [{"message": {"content": json.dumps(content)}, "finish_reason": "stop"}]}).encode()
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


class SlowServer(asyncio.Protocol):
    """Does as little as it can, since it shares the machine with the client."""

    response = fixed_response()
    latency = 0.0
    calls = in_flight = most_in_flight = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.received = b""

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, blank_line, body = self.received.partition(b"\r\n\r\n")
        length = re.search(rb"content-length: (\d+)", head, re.IGNORECASE)
        if blank_line and length and len(body) >= int(length[1]):
            self.received = b""
            SlowServer.calls += 1
            SlowServer.in_flight += 1
            SlowServer.most_in_flight = max(SlowServer.most_in_flight, SlowServer.in_flight)
            asyncio.get_running_loop().call_later(self.latency, self.answer)

    def answer(self) -> None:
        SlowServer.in_flight -= 1
        self.transport.write(self.response)


def write_rows(data: Path, count: int, path: Path) -> None:
    real = [json.loads(line) for line in (data / "graded/just_eval.jsonl").read_bytes().splitlines()]
    with path.open("w") as out:
        for number, row in zip(range(count), itertools.cycle(real)):
            print(
                json.dumps({"question": f"{number}. {row['question']} {ENDING}", "response": row["response"]}), file=out
            )


async def measure(arguments: argparse.Namespace, folder: Path) -> None:
    write_rows(arguments.data, arguments.rows, folder / "in.jsonl")
    SlowServer.latency = arguments.latency
    server = await asyncio.get_running_loop().create_server(SlowServer, "127.0.0.1", 0, backlog=4096)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    words = f"judge in.jsonl -o out.jsonl --llm slow --base-url {url} --concurrency {arguments.concurrency}".split()
    start = time.monotonic()
    process = await asyncio.create_subprocess_exec(
        arguments.command.resolve(), *words, cwd=folder, env={"REPJUDGE_HOME": str(folder)}
    )
    if await process.wait() != 0 or SlowServer.calls != SAMPLES * arguments.rows:
        sys.exit("the run was not complete")
    rate, ideal = SlowServer.calls / (time.monotonic() - start), arguments.concurrency / arguments.latency
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{SlowServer.calls} calls, at most {SlowServer.most_in_flight} at once: {rate:.0f} a second, "
        f"{rate / ideal:.1%} of the ideal {ideal:.0f}. "
        f"{1000 * (used.ru_utime + used.ru_stime) / SlowServer.calls:.2f} ms of CPU a call, "
        f"{used.ru_maxrss // 1024} MB."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds graded/just_eval.jsonl")
    parser.add_argument("--command", type=Path, default=ROOT / "build/repjudge")
    parser.add_argument("--rows", type=int, default=3072)
    parser.add_argument("--concurrency", type=int, default=256)
    parser.add_argument("--latency", type=float, default=0.2, help="seconds")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(parser.parse_args(), Path(folder)))


if __name__ == "__main__":
    main()

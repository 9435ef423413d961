"""Runs an engine in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from peers.engines import ISA_ENVIRONMENT

Ask = Callable[[dict[str, Any]], dict[str, Any]]


class EngineFailure(Exception):
    pass


def python_module(name: str, *arguments: object) -> list[object]:
    return [sys.executable, "-m", f"peers.{name}", *arguments]


def environment(isa: str) -> dict[str, str]:
    return {**os.environ, **ISA_ENVIRONMENT[isa], "PYTHONPATH": str(Path(__file__).parent.parent)}


def failure(status: int, errors: str) -> EngineFailure:
    last_line = errors.strip().rpartition("\n")[2]
    return EngineFailure(f"exit status {status}: {last_line[:300]}")


def run(command: list[object], isa: str) -> str:
    done = subprocess.run(list(map(str, command)), env=environment(isa), capture_output=True, text=True)
    if done.returncode:
        raise failure(done.returncode, done.stderr)
    return done.stdout


@contextmanager
def converse(command: list[object], isa: str) -> Iterator[Ask]:
    """Gives a function that sends the command one line of JSON and reads one back."""
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            list(map(str, command)),
            env=environment(isa),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )

        def ask(request: dict[str, Any]) -> dict[str, Any]:
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):
                print(json.dumps(request), file=process.stdin, flush=True)
            if reply := process.stdout.readline():
                return json.loads(reply)
            status = process.wait()
            errors.seek(0)
            raise failure(status, errors.read())

        try:
            yield ask
        finally:
            process.kill()
            process.communicate()

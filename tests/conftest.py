"""Fixtures for the tests that run the built command as a user would."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.chat_server import ChatServer

ROOT = Path(__file__).resolve().parent.parent
COMMAND = Path(os.environ.get("REPJUDGE_COMMAND", ROOT / "build" / "repjudge"))


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.split("\n") if line]

    @property
    def summary(self):
        return json.loads(self.out)


class Command:
    """Runs repjudge in a scratch folder, with caches and an archive of its own, and none of the caller's LLM keys."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "REPJUDGE_"))}
        self.env["REPJUDGE_HOME"] = str(folder / ".home")

    def emulate_gpu(self):
        self.env["REPJUDGE_PLUGINS"] = str(COMMAND.parent / "tests/engine/emulator/emulated-hopper")

    def start(self, *arguments, env=None, **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [COMMAND, *map(str, arguments)], cwd=self.folder, env=self.env | (env or {}), **(streams | options)
        )

    def __call__(self, *arguments, expect=0, stdin=b"", env=None, **options):
        with self.start(*arguments, env=env, **options) as process:
            try:
                out, err = process.communicate(stdin, timeout=600)
            finally:
                process.kill()
        finished = Finished(process.returncode, out.decode(), err.decode())
        assert finished.code == expect, finished.err
        return finished

    def write_rows(self, name, rows):
        path = self.folder / name
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
        return path

    def read_rows(self, name):
        return [json.loads(line) for line in (self.folder / name).read_bytes().splitlines()]


@pytest.fixture
def repjudge(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def chat_server():
    """Starts scripted LLM servers on loopback: chat_server(script)."""
    servers = []

    def start(script):
        servers.append(ChatServer(script))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def root():
    return ROOT

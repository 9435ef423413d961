"""Probes on the tiny backbone, and what the command says of some rows: the answer for every other front."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import repjudge as rj
from support.probes import BACKBONE, labelled_rows, score


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("OPENAI_", "REPJUDGE_"))]:
            patch.delenv(name)
        patch.setenv("REPJUDGE_HOME", str(tmp_path_factory.getbasetemp() / "home"))
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        yield


def trained(path, rows):
    if not path.exists():
        rj.train(rows, output=path, label=["quality", "good"], backbone=BACKBONE, threads=1, quiet=True)
    return path


@pytest.fixture
def probe_path(tmp_path_factory):
    return trained(tmp_path_factory.getbasetemp() / "tiny.probe", labelled_rows(120))


@pytest.fixture
def reference_probe_path(tmp_path_factory):
    rows = [row | {"reference": row["response"].split(". ")[-1]} for row in labelled_rows(120)]
    return trained(tmp_path_factory.getbasetemp() / "with-reference.probe", rows)


@pytest.fixture
def probe(probe_path):
    return rj.Probe.load(probe_path, threads=2)


@pytest.fixture
def rows():
    odd = ["", None, "答案是 四十二。", "<think>Hm.</think>It is 7.", 'x^{{2}} %s "\\ <|im_end|>\n\0']
    plain = [{"question": row["question"], "response": row["response"]} for row in labelled_rows(20, seed=1)]
    return plain + [{"question": "How many?", "response": response} for response in odd]


@pytest.fixture
def expected(repjudge, probe_path, rows):
    scored = score(repjudge, probe_path, rows, "--threads", 1, expect=3).rows
    assert len({row["total_score"] for row in scored}) > 20
    return [{name: cell for name, cell in row.items() if name not in ("question", "response")} for row in scored]


@pytest.fixture
def python(tmp_path):
    """Runs another Python that finds the package, and returns what it printed."""

    def run(*arguments, env=None, expect=0, timeout=600):
        env = os.environ | {"PYTHONPATH": str(Path(rj.__file__).parent.parent)} | (env or {})
        command = [sys.executable, *map(str, arguments)]
        finished = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=timeout)
        assert finished.returncode == expect, finished.stderr[-6000:]
        return finished

    return run

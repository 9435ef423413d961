import os
import pty
import re
import signal

import pytest

ROW = {"question": "q", "response": "r", "total_score": 5}


def test_every_verb_has_help(repjudge):
    verbs = re.findall(r"^  (\w+) ", repjudge("--help").out, re.MULTILINE)
    assert "filter" in verbs
    for verb in verbs:
        text = repjudge(verb, "--help").out
        assert f"Usage: repjudge {verb}" in text and "--json" in text
        assert text == repjudge("help", verb).out


def test_version(repjudge):
    assert re.fullmatch(r"repjudge \d+\.\d+\.\d+\n", repjudge("--version").out)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "Usage"),
        (["fitler"], "Did you mean filter?"),
        (["filter"], "needs its input"),
        (["filter", "in.jsonl", "--rejcted", "x.jsonl"], "Did you mean --rejected?"),
        (["filter", "in.jsonl", "--min"], "--min"),
        (["filter", "in.jsonl", "--min", "nan"], "--min takes a number"),
        (["filter", "in.jsonl", "--min", "1", "--min", "2"], "Give it once"),
        (["filter", "in.jsonl", "--min", "1", "--limit", "1.5"], "--limit takes a whole number"),
        (["filter", "in.jsonl", "--rank", "best"], "score, aspects"),
        (["filter", "in.jsonl", "--min", "1", "--json"], "-o"),
    ],
)
def test_wrong_usage_exits_2(repjudge, arguments, said):
    run = repjudge(*arguments, expect=2)
    assert said in run.err and run.out == ""


def test_options_go_anywhere_and_numbers_are_decimal(repjudge):
    repjudge.write_rows("a.jsonl", [ROW] * 6)
    repjudge.write_rows("-b.jsonl", [ROW] * 6)
    assert len(repjudge("filter", "--min=1", "--limit", "010", "--", "a.jsonl", "-b.jsonl").rows) == 10
    assert len(repjudge("filter", "a.jsonl", "--min", "1", "./-b.jsonl").rows) == 12


def test_a_failure_exits_1_and_names_the_file(repjudge):
    assert "missing.jsonl" in repjudge("filter", "missing.jsonl", "--min", "1", expect=1).err


def test_a_file_cannot_drive_the_terminal_through_a_message(repjudge):
    repjudge.write_rows("in.jsonl", [ROW, ROW | {"total_score": None, "error": "\x1b[2Jgone"}])
    err = repjudge("filter", "in.jsonl", "--min", "1", expect=3).err
    assert "gone" in err and "\x1b" not in err


def test_a_closed_pipe_ends_quietly(repjudge):
    repjudge.write_rows("in.jsonl", [ROW] * 50_000)
    with repjudge.start("filter", "in.jsonl", "--min", "1") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


def test_a_full_standard_output_is_a_failure(repjudge):
    repjudge.write_rows("in.jsonl", [ROW])
    with open("/dev/full", "w") as full, repjudge.start("filter", "in.jsonl", "--min", "1", stdout=full) as process:
        assert b"No space left" in process.stderr.read()
    assert process.returncode == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_run_that_shows_progress_and_no_output_appears(repjudge, stop):
    controller, terminal = pty.openpty()
    os.set_blocking(controller, False)
    rows = b'{"total_score": 5}\n' * 5000
    arguments = ["filter", "-", "--min", "1", "-o", "out.jsonl"]
    with (
        open(controller, "rb", buffering=0) as screen,
        repjudge.start(*arguments, stderr=terminal, bufsize=0, env={"TERM": "xterm"}) as process,
    ):
        shown = b""
        while b"rows/s" not in shown:
            process.stdin.write(rows)
            shown += screen.read(4096) or b""
        process.send_signal(stop)
        assert process.wait(timeout=60) == -stop
    os.close(terminal)
    assert b"Filtering" in shown
    assert os.listdir(repjudge.folder) == []

"""`report`'s figures. test_pages.py has the page in a browser."""

import random

import pytest
from support.reviews import answers, compared, graded, review_by_sheet, worth


@pytest.fixture
def report(repjudge):
    def run(rows, *flags, expect=0):
        if rows is not None:
            repjudge.write_rows("in.jsonl", rows)
        run.done = repjudge("report", "in.jsonl", "-o", "report.html", "--json", *flags, expect=expect)
        if expect == 0:
            run.html = (repjudge.folder / "report.html").read_text()
            assert "nan" not in run.html.lower()
            return run.done.summary

    return run


def kindly(count):
    return [graded(row, min(5, worth(row["response"]) + 1)) | {"odd": n % 2} for n, row in enumerate(answers(count))]


def test_groups_flags_and_unscored_rows(report):
    rows = [
        graded(row, 5 if n < 10 else 2, ["unstable"] * (n < 3)) | {"team": "ab"[n >= 10]}
        for n, row in enumerate(answers(30))
    ]
    rows[-1] |= {"total_score": None, "passed": None, "helpful_score": None, "error": "late"}
    summary = report(rows, "--by", "Team")
    assert (summary["rows"], summary["unscored"], summary["flags"]) == (30, 1, {"unstable": 3})
    assert summary["estimates"]["pass_rate"]["machine"]["value"] == pytest.approx(10 / 29)
    a, b = (group["estimates"]["pass_rate"]["machine"] for group in summary["by"]["team"])
    assert (a["low"], b["high"]) == (pytest.approx(0.025**0.1), pytest.approx(1 - 0.025 ** (1 / 19)))
    assert "29 of 30" in report.html and "over 29 of 30 rows" in report.done.err


def test_a_reviewed_file_is_corrected_until_it_is_filtered(report, repjudge):
    repjudge.write_rows("judged.jsonl", kindly(400))
    _, reviewed = review_by_sheet(repjudge, "judged.jsonl", output="in.jsonl")
    summary = report(None, "--by", "odd")
    assert (summary["estimates"], summary["agreement"]) == (reviewed["estimates"], reviewed["agreement"])
    assert sum(group["estimates"]["pass_rate"]["labels"] for group in summary["by"]["odd"]) == 30

    summary = report([row for row in repjudge.read_rows("in.jsonl") if row["passed"]])
    assert summary["estimates"]["pass_rate"]["corrected"] is None and "added or removed" in report.html


@pytest.mark.parametrize("label", [lambda level: level, lambda level: level >= 4])
def test_labels_of_ones_own(report, label):
    draw = random.Random(0)
    rows = [row | {"gold": label(worth(row["response"])) if draw.random() < 0.2 else None} for row in kindly(1000)]
    corrected = report(rows, "--label", "gold")["estimates"]["pass_rate"]["corrected"]
    assert corrected["low"] < 0.4 < corrected["high"] < 0.5


def test_pairs(report):
    rows = [compared(row, ["a", "b", "b", "tie", None][n % 5]) for n, row in enumerate(answers(20))]
    assert report(rows)["estimates"]["win_rate"]["machine"]["value"] == pytest.approx(0.6)
    assert "Where B lost" in report.html and "no winner" in report.html


def test_bare_scores_with_a_prefix_on_an_unknown_scale(report):
    summary = report([{"my_total_score": n, "my_passed": n > 70} for n in range(101)], "--prefix", "my_")
    assert summary["estimates"]["total_score"]["machine"]["value"] == pytest.approx(50)
    assert summary["estimates"]["pass_rate"]["machine"]["value"] == pytest.approx(30 / 101)
    assert report([{"total_score": None, "error": "late"}])["unscored"] == 1


def test_the_page_stays_small(report):
    rows = [row | {"group": n % 500} for n, row in enumerate(kindly(5000))]
    for row in rows[:20]:
        row["response"] += "长 " * 100_000 + "The end."
    report(rows, "--by", "group")
    assert len(report.html.encode()) < 150_000 and "The end." in report.html


def test_wrong_use_leaves_the_input_alone(report, repjudge):
    report(answers(3), expect=2)
    repjudge("report", "in.jsonl", "-o", "in.jsonl", expect=2)
    report(kindly(3), "--by", "absent", expect=2)
    assert not (repjudge.folder / "report.html").exists()

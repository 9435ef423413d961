"""`eval` on columns of every kind. The expected figures are scikit-learn's and SciPy's."""

import random

import pytest


@pytest.fixture(scope="module")
def golden(root):
    lines = (root / "tests" / "goldens" / "estimators.txt").read_text().splitlines()
    return {name: [float(value) for value in values] for name, _, _, *values in map(str.split, lines)}


@pytest.fixture
def graded(repjudge, golden):
    columns = zip(*(golden[name] for name in ("scores", "grades", "chances", "labels", "questions")), strict=True)
    rows = [
        {"score": score, "grade": grade, "p": p, "label": label, "ok": label >= 4, "Question": f"q{question}"}
        | {"half": "first" if index < 60 else "second"}
        for index, (score, grade, p, label, question) in enumerate(columns)
    ]
    repjudge.write_rows("in.jsonl", rows)
    return rows


def evaluate(repjudge, score, label, *options, path="in.jsonl", expect=0):
    return repjudge("eval", path, "--score", score, "--label", label, "--json", *options, expect=expect).summary


def values(summary):
    return {name: figure["value"] for name, figure in summary["metrics"].items()}


@pytest.mark.parametrize(
    ("score", "label", "names"),
    [
        (
            "score",
            "label",
            {"auroc": "auroc", "pearson": "pearson", "spearman": "spearman", "within_accuracy": "within"},
        ),
        (
            "grade",
            "label",
            {"level_weighted_f1": "weighted_f1", "level_macro_f1": "macro_f1", "quadratic_kappa": "kappa"},
        ),
        ("p", "label", {"calibration_error": "calibration_error"}),
        ("p", "ok", {"calibration_error": "calibration_error"}),
    ],
)
def test_figures_agree_with_the_references(repjudge, golden, graded, score, label, names):
    metrics = evaluate(repjudge, score, label)["metrics"]
    for ours, theirs in names.items():
        assert metrics[ours]["value"] == pytest.approx(golden[theirs][0], abs=1e-8)
        assert metrics[ours]["low"] < metrics[ours]["value"] < metrics[ours]["high"]


def test_a_group_is_measured_as_its_own_file(repjudge, graded):
    repjudge.write_rows("second.jsonl", graded[60:])
    groups = evaluate(repjudge, "grade", "label", "--by", "half")["groups"]
    assert [group["group"] for group in groups] == ["first", "second"]
    assert groups[1]["metrics"] == evaluate(repjudge, "grade", "label", path="second.jsonl")["metrics"]


def test_repeated_rows_do_not_narrow_the_interval(repjudge, graded):
    repjudge.write_rows("repeated.jsonl", graded * 5)
    once, repeated = (evaluate(repjudge, "score", "label", path=path) for path in ("in.jsonl", "repeated.jsonl"))
    assert repeated["metrics"]["auroc"] == pytest.approx(once["metrics"]["auroc"])


def test_shuffled_labels_report_chance(repjudge):
    draws = random.Random(0)
    repjudge.write_rows(
        "in.jsonl", [{"s": draws.random(), "y": draws.random() < 0.3, "q": i // 4} for i in range(4000)]
    )
    figures = values(evaluate(repjudge, "s", "y", "--within", "q"))
    for name, chance in {"auroc": 0.5, "within_accuracy": 0.5, "spearman": 0, "quadratic_kappa": 0}.items():
        assert figures[name] == pytest.approx(chance, abs=0.04)


@pytest.mark.parametrize(
    ("scores", "labels", "options", "marks", "has_levels"),
    [
        ([1.5, 3.8], [0, 4], [], (3, 3), True),
        ([1, 5], [1, 10], [], (4, 7), False),
        ([1, 5], [1, 5], ["--pass", 3], (3, 3), True),
        ([1, 5], [1, 5], ["--label-pass", 3, "--score-pass", 2.5], (2.5, 3), True),
        ([0.1, 0.9], [1, 5], ["--pass", 3], (0.5, 3), False),
        ([1, 5], ["no", "Yes"], ["--pass", 3], (3, 0.5), False),
        ([0.1, 0.9], [False, True], ["--pass", 0.8], (0.8, 0.5), False),
        ([1, 3], [False, True], [], (None, 0.5), False),
        ([-7, 300], [False, True], [], (None, 0.5), False),
    ],
)
def test_pass_marks_follow_the_scales(repjudge, scores, labels, options, marks, has_levels):
    repjudge.write_rows("in.jsonl", [{"s": s, "y": y} for s, y in zip(scores, labels, strict=True)])
    summary = evaluate(repjudge, "s", "y", *options)
    assert (summary["score"]["pass"], summary["label"]["pass"]) == marks
    assert ("level_accuracy" in summary["metrics"]) == has_levels
    assert values(summary).get("weighted_f1") == (1 if marks[0] else None)
    assert values(summary)["auroc"] == 1


@pytest.mark.parametrize("labels", [["A", "b", "b", "a", "tie", "a"], [1, 2, 2, 1, 0, 1]])
def test_winners(repjudge, labels):
    winners = ["a", "b", "a", "tie", "neither", None]
    repjudge.write_rows("in.jsonl", [{"winner": w, "y": y} for w, y in zip(winners, labels, strict=True)])
    figures = values(evaluate(repjudge, "winner", "y"))
    assert figures["accuracy"] == pytest.approx(3 / 5)
    assert figures["accuracy_without_ties"] == pytest.approx(2 / 3)


def test_every_row_is_accounted_for(repjudge):
    (repjudge.folder / "in.csv").write_text("total_score,y,g\n5,pass,x\n1,fail,x\n,pass,z\n4,n/a,x\n4,good,x\n")
    finished = repjudge("eval", "in.csv", "--label", "y", "--by", "g", expect=3)
    assert "All rows: 2 of 5 rows" in finished.out
    assert 'g = "z": 0 of 1 row' in finished.out
    assert "1 had no score, and 1 no label" in finished.err
    assert "line 6" in finished.err
    assert '"good"' in finished.err


def test_one_class_is_undefined_and_not_zero(repjudge):
    repjudge.write_rows("in.jsonl", [{"s": s, "y": True} for s in (0.2, 0.9)])
    assert evaluate(repjudge, "s", "y")["metrics"]["auroc"] == {"value": None, "low": None, "high": None}


@pytest.mark.parametrize(
    ("rows", "options", "code", "message"),
    [
        ([{"s": 1, "z": 1}], [], 2, "--label"),
        ([{"s": 1, "y": None}], [], 1, "has both a score"),
        ([{"s": 1, "y": "a"}, {"s": 1, "y": 3}], [], 1, "line 2"),
        ([{"s": 1, "y": 1}, {"s": 5, "y": 10}], ["--pass", 4], 2, "different scales"),
        ([{"s": 0.5, "y": 1}], ["--score-pass", 4], 2, "from 0 to 1"),
        ([{"s": i, "y": 1} for i in range(1001)], ["--by", "s"], 2, "--within"),
    ],
)
def test_mistakes_are_named(repjudge, rows, options, code, message):
    repjudge.write_rows("in.jsonl", rows)
    assert message in repjudge("eval", "in.jsonl", "--score", "s", "--label", "y", *options, expect=code).err


@pytest.mark.parametrize(
    ("score", "label"), [("total_score", "a_human"), ("total_score", "total_score"), ("a_score", "total_score")]
)
def test_a_review_is_not_compared_with_itself(repjudge, score, label):
    """The person reverses every grade that they see."""
    rows = []
    for index in range(40):
        machine = 1 + index % 5
        human = 6 - machine if index < 10 else None
        rows.append(
            {"a_score": machine, "a_human": human, "total_score": human or machine, "total_score_machine": machine}
            | {"graded_by": "person" if human else "llm"}
        )
    repjudge.write_rows("in.jsonl", rows)
    summary = evaluate(repjudge, score, label)
    assert summary["used"] == 10
    assert values(summary)["pearson"] == pytest.approx(-1)


def test_perfect_agreement_on_few_rows_is_not_certainty(repjudge):
    repjudge.write_rows("in.jsonl", [{"s": index % 2, "y": index % 2} for index in range(40)])
    metrics = evaluate(repjudge, "s", "y")["metrics"]
    assert metrics["accuracy"] == {"value": 1, "low": pytest.approx(0.025 ** (1 / 40)), "high": 1}
    assert metrics["auroc"] == {"value": 1, "low": None, "high": None}

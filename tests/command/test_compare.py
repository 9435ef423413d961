"""`compare` with scripted judges whose biases are known."""

import random

import pytest
from support.chat_server import failure, prefer
from support.probes import labelled_rows, score, train


def by_merit(request):
    a, b = ("good" in request.part(side) for side in ("response_A", "response_B"))
    return prefer(request, "tie" if a and b else "A" if a else "B" if b else "neither")


def pairs_of(*answers):
    return [{"question": f"Q{n}?", "response_a": a, "response_b": b} for n, (a, b) in enumerate(answers)]


@pytest.fixture
def compared(repjudge, chat_server):
    def run(script, rows, *flags, expect=0):
        run.server = chat_server(script)
        repjudge.write_rows("in.jsonl", rows)
        run.finished = repjudge(
            "compare", "in.jsonl", "-o", "out.jsonl", "--json", *run.server.flags, *flags, expect=expect
        )
        return repjudge.read_rows("out.jsonl"), run.finished.summary

    return run


def test_four_verdicts_each_from_both_orders(compared):
    answers = [("good", "bad"), ("bad", "good"), ("poor", "good"), ("good 1", "good 2"), ("bad", "poor")]
    rows, summary = compared(by_merit, pairs_of(*answers))
    assert [row["winner"] for row in rows] == ["a", "b", "b", "tie", "neither"]
    assert (rows[1]["winner_reason"], rows[1]["winner_quote"], rows[1]["flags"]) == ("B it is", "Q1?", [])
    shown = sorted((request.part("response_A"), request.part("response_B")) for request in compared.server.requests)
    assert shown == sorted(answers + [(b, a) for a, b in answers])
    assert summary["win_rate"]["value"] == pytest.approx(3 / 5)
    assert summary["position_bias"][0]["share"]["value"] == 0.5


def test_a_judge_that_takes_the_first_gives_no_winner(compared):
    rows, summary = compared(lambda request: prefer(request, "A"), pairs_of(*[("good", "bad")] * 4))
    assert all((row["winner"], row["flags"], row["error"]) == (None, ["order_dependent"], None) for row in rows)
    assert summary["win_rate"]["value"] == 0.5
    assert (summary["position_bias"][0]["first"], summary["position_bias"][0]["picks"]) == (8, 8)


def test_identical_answers_tie_without_a_call(compared):
    rows, _ = compared(by_merit, pairs_of(("same", "same\n"), ("GPT-4: yes", "Claude: yes")))
    assert [row["winner"] for row in rows] == ["tie", "tie"] and compared.server.requests == []


def test_the_quote_is_checked(compared):
    (row,), _ = compared(lambda request: by_merit(request) | {"quote": "never said"}, pairs_of(("good", "bad")))
    assert row["winner"] == "a" and "fabricated_quote" in row["flags"]


def test_failed_calls_are_no_verdict_and_every_figure_says_so(compared):
    def script(request):
        return failure(400, "No.") if request.part("response_A") == "worse" else by_merit(request)

    rows, summary = compared(script, pairs_of(*[("bad", "good")] * 7, *[("worse", "good")] * 3), expect=3)
    assert [row["winner"] for row in rows] == ["b"] * 7 + [None] * 3 and "No." in rows[-1]["error"]
    assert (summary["compared"], summary["unscored"]) == (7, 3)
    assert "7 of 10" in next(line for line in compared.finished.err.splitlines() if "Win rate" in line)


def test_a_panel_votes_and_a_swayed_judge_has_no_vote(compared):
    def script(request):
        return prefer(request, "A") if request.model == "swayed" else by_merit(request)

    (row,), summary = compared(script, pairs_of(("bad", "good")), "--llm", "swayed")
    assert (row["winner"], row["flags"]) == ("b", ["disputed"])
    assert (row["when_a_first"], row["when_b_first"]) == (["b", "a"], ["b", "b"])
    assert [judge["first"] for judge in summary["position_bias"]] == [1, 2]


def test_repeats_of_a_question_do_not_narrow_the_interval(compared):
    answers = [(f"good {n}", "bad") if n // 10 % 2 else ("bad", f"good {n}") for n in range(60)]
    apart = compared(by_merit, pairs_of(*answers))[1]["win_rate"]
    repeated = [row | {"question": f"Q{n // 10}?"} for n, row in enumerate(pairs_of(*answers))]
    together = compared(by_merit, repeated)[1]["win_rate"]
    assert together["high"] - together["low"] > 2 * (apart["high"] - apart["low"])


def test_the_length_control_removes_a_taste_for_length(compared):
    def longer(request):
        return prefer(request, "A" if len(request.part("response_A")) > len(request.part("response_B")) else "B")

    draw = random.Random(1)
    extras = [round(draw.gauss(40, 50)) or 1 for _ in range(150)]
    _, summary = compared(longer, pairs_of(*[("a" * 200, "b" * (200 + extra)) for extra in extras]))
    controlled = summary["length_controlled_win_rate"]
    assert summary["win_rate"]["low"] > 0.65 and controlled["low"] < 0.5 < controlled["high"]
    assert compared(longer, pairs_of(*[("a", "bb")] * 5))[1]["length_controlled_win_rate"] is None


def write_answers(repjudge, name, ids, response):
    repjudge.write_rows(name, [{"id": i, "question": f"Q{int(i)}?", "response": f"{response} {i}"} for i in ids])


def test_two_files_are_joined_by_id(repjudge, chat_server):
    write_answers(repjudge, "a.jsonl", [1, 2, 3], "bad")
    write_answers(repjudge, "b.jsonl", ["4", "2", "1"], "good")
    finished = repjudge("compare", "a.jsonl", "b.jsonl", *chat_server(by_merit).flags, expect=3)
    assert [(row["response_b"], row["winner"]) for row in finished.rows] == [
        ("good 1", "b"),
        ("good 2", "b"),
        (None, None),
    ]
    assert '"3"' in finished.rows[2]["error"]
    assert "2 of 4 pairs" in finished.err and 'only in b.jsonl: "4"' in finished.err


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        ([1, 2], ["01", "02"], '"1", "2", and b.jsonl has "01", "02"'),
        ([9, 10], ["09", "10"], '"9" where b.jsonl has "09"'),
        ([1, 2, 1], [1, 2], 'the id "1" is also at'),
        ([1, 2], [2, 2], 'the id "2" is also at'),
    ],
)
def test_ids_that_do_not_join_are_named(repjudge, chat_server, first, second, said):
    server = chat_server(by_merit)
    write_answers(repjudge, "a.jsonl", first, "bad")
    write_answers(repjudge, "b.jsonl", second, "good")
    assert said in repjudge("compare", "a.jsonl", "b.jsonl", *server.flags, expect=1).err
    assert server.requests == []


def test_the_second_file_is_never_overwritten(repjudge, chat_server):
    write_answers(repjudge, "a.jsonl", [1], "bad")
    write_answers(repjudge, "b.jsonl", [1], "good")
    assert (
        "input"
        in repjudge("compare", "a.jsonl", "b.jsonl", "-o", "./b.jsonl", *chat_server(by_merit).flags, expect=2).err
    )
    assert repjudge.read_rows("b.jsonl") == [{"id": 1, "question": "Q1?", "response": "good 1"}]


def test_a_probe_prefers_the_answer_that_it_scores_higher(repjudge):
    train(repjudge, labelled_rows(80), "--label", "quality")
    rows = labelled_rows(12, seed=1)
    totals = [row["total_score"] for row in score(repjudge, "my.probe", rows).rows]
    pairs = [(a, a + 1) for a in range(0, 12, 2)] + [(1, 0), (0, 0)]
    repjudge.write_rows(
        "pairs.jsonl",
        [
            {"question": rows[a]["question"], "chosen": rows[a]["response"], "rejected": rows[b]["response"]}
            for a, b in pairs
        ],
    )
    for row, (a, b) in zip(repjudge("compare", "pairs.jsonl", "--probe", "my.probe").rows, pairs, strict=True):
        assert (row["total_score_a"], row["total_score_b"], row["graded_by"]) == (totals[a], totals[b], "probe")
        assert row["winner"] == ("tie" if totals[a] == totals[b] else "a" if totals[a] > totals[b] else "b")


def test_dry_run_and_pilot(repjudge, compared):
    rows, summary = compared(by_merit, pairs_of(*[("good", "bad")] * 30), "--pilot")
    assert (len(rows), summary["full_run"]["calls"]) == (20, 60) and "A it is" in compared.finished.err
    assert repjudge("compare", "in.jsonl", "--dry-run").out.count("<response_A-") == 2

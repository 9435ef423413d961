"""Corrections as the judge's examples, the bank, and `recheck`."""

import re

import pytest
from support.chat_server import failure, scores
from support.reviews import RUBRIC, answers, careful, filled, lenient, review_by_sheet, worth


@pytest.fixture
def team(repjudge, chat_server):
    """One endpoint whose judge can be swapped, and 40 rows."""

    class Team:
        script = staticmethod(lenient)
        server = chat_server(lambda request: Team.script(request))
        flags = [*server.flags, "--rubric", "mine.toml", "--samples", 1, "--json"]

        def judge(self, *flags):
            self.server.requests.clear()
            return repjudge("judge", "rows.jsonl", "-o", "in.jsonl", *self.flags, *flags)

        def review(self):
            self.judge()
            self.sheet, summary = review_by_sheet(
                repjudge, "in.jsonl", "--share", 1, fill=lambda row: filled(row, f"Note on {row['question']}")
            )
            return summary

        def recheck(self, script, *flags, expect=0):
            Team.script = staticmethod(script)
            self.server.requests.clear()
            return repjudge("recheck", *self.flags, *flags, expect=expect)

    (repjudge.folder / "mine.toml").write_text(RUBRIC)
    repjudge.write_rows("rows.jsonl", answers(40))
    return Team()


def shown_examples(server):
    return {response for request in server.requests for response in request.parts("example_response")}


def test_corrections_teach_the_next_run(team):
    assert team.review()["examples"] == 6
    done = team.judge()
    used = {example["response"] for example in done.summary["examples"]}
    corrected = {row["response"] for row in team.sheet if row["part"] != "random" and worth(row["response"]) < 5}
    assert len(used) == 6 and used == shown_examples(team.server) and used < corrected
    assert done.summary["repeated_calls"] == len(team.server.requests) == 40
    assert "repeats 40 calls" in done.err and all(response in done.err for response in used)
    for request in team.server.requests:
        shown = request.parts("example_response")
        assert set(shown) == used - {request.part("response")}
        assert request.parts("example_note") == [f"Note on {text}" for text in request.parts("example_question")]
        assert all(f"helpful: {worth(a)}" in b for a, b in zip(shown, request.parts("example_grades"), strict=True))

    for flags in ([], ["--examples", "none"]):
        assert team.judge(*flags).summary["repeated_calls"] == 0 and team.server.requests == []
    assert team.judge("--examples", "none").summary["examples"] == []


def test_examples_can_be_pinned_and_belong_to_their_rubric(team, repjudge):
    team.review()
    repjudge("review", "in.jsonl", "--save-examples", "pinned.csv")
    used = team.judge().summary["examples"]
    assert team.judge("--examples", "pinned.csv").summary["examples"] == used and team.server.requests == []

    pinned = team.judge("--examples", "reviewed.jsonl").summary["examples"]
    assert {row["response"] for row in pinned} == {row["response"] for row in team.sheet if row["part"] != "random"}
    assert "example_" not in repjudge("judge", "rows.jsonl", "--dry-run").out
    assert (
        "helpful_human"
        in repjudge("judge", "in.jsonl", "-o", "x.csv", *team.flags, "--examples", "rows.jsonl", expect=1).err
    )


def test_no_row_is_both_an_example_and_in_the_bank(team, repjudge):
    team.review()
    team.recheck(lenient, "-o", "bank.jsonl")
    bank, examples = {row["response"] for row in repjudge.read_rows("bank.jsonl")}, shown_examples(team.server)
    assert bank == {request.part("response") for request in team.server.requests}
    assert len(examples) == 6 and bank == {row["response"] for row in answers(40)} - examples
    team.recheck(lenient, "--examples", "reviewed.jsonl")
    assert {request.part("response") for request in team.server.requests} == {
        row["response"] for row in team.sheet if row["part"] == "random"
    }


def test_a_drop_fails_and_does_not_become_the_baseline(team, repjudge):
    team.review()
    first = team.recheck(careful).summary
    assert (first["agreement"]["mean_gap"], first["shared"]["now"]["rows"], first["dropped"]) == (0, 20, False)
    same = team.recheck(careful).summary
    assert len(team.server.requests) == 34 and (same["changes"], same["baseline"]) == ([], first["run"])

    for _ in range(2):
        done = team.recheck(lenient, "--temperature", 1, expect=4)
        shared = done.summary["shared"]
        assert (shared["worse"], shared["better"], shared["p_value"]) == (26, 0, pytest.approx(0.5**26))
        assert done.summary["baseline"] == same["run"] and "Changed parameters (--temperature)" in done.err
    team.recheck(lenient, "--accept")
    team.recheck(lenient)


def test_it_names_a_changed_model_and_prompt(team, repjudge):
    team.review()
    team.recheck(careful)
    (repjudge.folder / "mine.toml").write_text(RUBRIC.replace("Is courteous.", "Is warm."))
    team.flags[3] = "newer"
    changes = {change["setting"]: change for change in team.recheck(careful).summary["changes"]}
    assert {name: change["kind"] for name, change in changes.items()} == {
        "--llm": "model",
        "prompt": "prompt",
        "rubric": "prompt",
    }
    assert (changes["prompt"]["before"], changes["prompt"]["after"]) == ("Is courteous.", "Is warm.")


def test_noise_is_no_drop_and_failures_are_no_scores(team):
    team.review()
    base = team.recheck(careful).summary["run"]
    slip = team.recheck(lambda request: scores(request, lambda text, _: 1 if "row 4." in text else worth(text))).summary
    assert slip["shared"]["worse"] == 1 and slip["baseline"] == base
    broken = team.recheck(lambda r: careful(r) if worth(r.part("response")) > 2 else "Fine.", expect=3).summary
    assert broken["shared"]["worse"] == 0 and broken["agreement"]["rows"] < 34
    team.recheck(lambda _: failure(401, "no"), expect=1)
    assert team.recheck(careful).summary["baseline"] == slip["run"]


def test_without_a_bank(team):
    assert "repjudge review" in team.recheck(careful, expect=2).err


def test_two_rubrics_that_fit_a_file_are_not_guessed_between(team, repjudge):
    team.judge()
    (repjudge.folder / "twin.toml").write_text(re.sub(r"\A\s*(name = .*)?", 'name = "twin"\n', RUBRIC))
    repjudge("judge", "rows.jsonl", "-o", "other.jsonl", *team.server.flags, "--rubric", "twin.toml", "--samples", 1)
    assert "--rubric" in repjudge("review", "in.jsonl", "--export", "sheet.csv", expect=2).err
    repjudge("review", "in.jsonl", "--export", "sheet.csv", "--rubric", "mine.toml")


def test_mending_the_worst_rows_does_not_hide_damage_to_the_rest(team, repjudge):
    def fooled_by_the_worst(request):
        level = worth(request.part("response"))
        return scores(request, 5 if level == 1 else level)

    repjudge.write_rows("rows.jsonl", [row for row in answers(200) if worth(row["response"]) in (1, 3)])
    type(team).script = staticmethod(fooled_by_the_worst)
    team.review()
    team.recheck(fooled_by_the_worst)
    assert team.recheck(lambda request: scores(request, 1), expect=4).summary["dropped"]

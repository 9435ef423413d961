"""`generate`, and its place before `judge` and `compare`."""

from support.chat_server import completion, failure, in_turn, prefer, scores
from support.probes import labelled_rows, score, train

QUESTIONS = [{"question": f"Q{n}?"} for n in range(4)]


def test_samples_are_separate_rows_even_for_a_repeated_question(repjudge, chat_server):
    server = chat_server(lambda request: f"Answer {request.body['seed']}")
    repjudge.write_rows("in.jsonl", [{"question": "Q?"}] * 2)
    rows = repjudge("generate", "in.jsonl", "--samples", 2, "--seed", 10, "--system", "Be brief.", *server.flags).rows
    assert [(row["response"], row["sample"], row["model"]) for row in rows] == [
        (f"Answer {10 + n}", n % 2 + 1, "scripted") for n in range(4)
    ]
    body = server.requests[0].body
    assert body["messages"] == [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Q?"}]
    assert (body["temperature"], body["max_tokens"], "response_format" in body) == (0.7, 2048, False)


def test_a_chat_is_sent_as_its_turns(repjudge, chat_server):
    server = chat_server(lambda _: "Four.")
    turns = [("system", "Count."), ("user", "1: one\n\nUser: two"), ("assistant", "Three."), ("user", "Next?")]
    messages = [{"role": role, "content": content} for role, content in turns]
    repjudge.write_rows("in.jsonl", [{"messages": messages}])
    repjudge("generate", "in.jsonl", *server.flags)
    assert server.requests[0].body["messages"] == messages


def test_cut_off_answers_are_flagged_and_failures_are_null(repjudge, chat_server):
    replies = {"Q0?": completion("Once upon", "length"), "Q1?": completion("", "length"), "Q2?": failure(400, "No.")}
    server = chat_server(lambda request: replies.get(request.text, "Whole."))
    repjudge.write_rows("in.jsonl", QUESTIONS)
    rows = repjudge("generate", "in.jsonl", *server.flags, expect=3).rows
    assert [row["response"] for row in rows] == ["Once upon", None, None, "Whole."]
    assert [row["generation_flags"] for row in rows] == [["cut_off"], ["cut_off"], [], []]
    assert "--max-tokens" in rows[1]["generation_error"] and len(server.requests) == 4


def test_replies_are_reused_only_to_finish_a_run(repjudge, chat_server):
    server = chat_server(in_turn("old", "old", failure(402, "Pay."), "resumed", "resumed", "new"))
    repjudge.write_rows("in.jsonl", QUESTIONS)
    arguments = ["generate", "in.jsonl", "-o", "out.jsonl", "--concurrency", 1, *server.flags]
    repjudge(*arguments, expect=1)
    assert "Carrying on" in repjudge(*arguments).err
    assert sorted(row["response"] for row in repjudge.read_rows("out.jsonl")) == ["old", "old", "resumed", "resumed"]
    repjudge(*arguments)
    assert [row["response"] for row in repjudge.read_rows("out.jsonl")] == ["new"] * 4


def test_its_output_goes_straight_to_judge_and_compare(repjudge, chat_server):
    server = chat_server(lambda request: f"By {request.model}")
    repjudge.write_rows("in.jsonl", QUESTIONS)
    for model in ("old", "new"):
        repjudge("generate", "in.jsonl", "-o", f"{model}.jsonl", "--base-url", server.url, "--llm", model)
    server.script = lambda request: scores(request, 5)
    assert [row["total_score"] for row in repjudge("judge", "new.jsonl", *server.flags).rows] == [5] * 4
    server.script = lambda request: prefer(request, "A" if "new" in request.part("response_A") else "B")
    assert [row["winner"] for row in repjudge("compare", "old.jsonl", "new.jsonl", *server.flags).rows] == ["b"] * 4


def test_judge_grades_the_generated_answer_and_never_an_older_one(repjudge, chat_server):
    writer, judge = chat_server(lambda _: "Generated."), chat_server(lambda request: scores(request, 5))
    repjudge.write_rows("in.jsonl", [{"question": "What is it?", "answer": "Given."}])
    repjudge("generate", "in.jsonl", "-o", "once.jsonl", *writer.flags)
    repjudge("judge", "once.jsonl", "--samples", 1, *judge.flags)
    assert [request.part("response") for request in judge.requests] == ["Generated."]
    repjudge("generate", "once.jsonl", "-o", "twice.jsonl", "--prefix", "new_", *writer.flags)
    assert "new_response" in repjudge("judge", "twice.jsonl", *judge.flags, expect=2).err


def test_prefixed_answers_keep_their_own_author(repjudge, chat_server):
    writer, judge = chat_server(lambda _: "scripted: Yes."), chat_server(lambda request: scores(request, 5))
    repjudge.write_rows("in.jsonl", [{"question": "What is it?", "model": "earlier"}])
    repjudge("generate", "in.jsonl", "-o", "out.jsonl", "--prefix", "new_", *writer.flags)
    repjudge("judge", "out.jsonl", "--samples", 1, *judge.flags)
    assert [request.part("response") for request in judge.requests] == ["[model]: Yes."]


def test_judged_rows_train_a_probe_without_those_whose_quotes_were_all_made_up(repjudge, chat_server):
    rows = labelled_rows(90)
    quality = {row["response"]: row["quality"] for row in rows}
    made_up = {row["response"] for row in rows[:7]}
    server = chat_server(
        lambda request: scores(
            request, lambda r, _: quality[r], "never said" if request.part("response") in made_up else None
        )
    )
    repjudge.write_rows("in.jsonl", [{"question": row["question"], "response": row["response"]} for row in rows])
    (repjudge.folder / "r.toml").write_text('[[aspects]]\nname = "quality"\n')
    judged = repjudge("judge", "in.jsonl", "--rubric", "r.toml", "--samples", 1, *server.flags).rows
    assert "Ignored 7 scores" in train(repjudge, judged, "--rubric", "r.toml").err
    assert len(score(repjudge, "my.probe", rows[:3]).rows) == 3

"""Replays real judges' recorded replies through `repjudge compare` and `repjudge judge`, from a loopback server.

python bench/judge_replay.py DATA
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.chat_server import ChatServer, Request  # noqa: E402

Row = dict[str, Any]
JUDGES = ["GPT-4", "ChatGPT", "PaLM2", "Falcon"]
PANELS = [["GPT-4", "PaLM2"], ["ChatGPT", "PaLM2", "Falcon"], JUDGES]


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


class Replay:
    """Each row's id travels in its context column, so the server knows which reply was recorded for it."""

    def __init__(self, command: Path, folder: Path) -> None:
        self.command, self.folder = command, folder
        self.server = ChatServer(lambda _: "")

    def run(self, verb: str, rows: list[Row], models: list[str], *flags: str) -> tuple[list[Row], Row]:
        (self.folder / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        finished = subprocess.run(
            [str(self.command), verb, "in.jsonl", "-o", "out.jsonl", "--json", "--base-url", self.server.url, *flags]
            + [word for model in models for word in ("--llm", model)],
            cwd=self.folder,
            env={"REPJUDGE_HOME": str(self.folder)},
            capture_output=True,
            text=True,
        )
        if finished.returncode not in (0, 3):
            sys.exit(finished.stderr)
        return read_rows(self.folder / "out.jsonl"), json.loads(finished.stdout)


def replay_scores(replay: Replay, data: Path) -> None:
    recorded = {str(row["id"]): row for row in read_rows(data / "recorded/just_eval_replies.jsonl")}
    aspects = list(recorded["0"]["expected"])
    (replay.folder / "rubric.toml").write_text(
        "".join(f'[[aspects]]\nname = "{a}"\ndescription = "{a}"\n' for a in aspects)
    )
    rows = [
        {"question": row["question"], "response": row["response"], "context": str(row["id"])}
        for row in read_rows(data / "graded/just_eval.jsonl")
    ]
    replay.server.script = lambda request: recorded[request.part("context")]["reply"]
    judged, _ = replay.run("judge", rows, ["recorded"], "--rubric", "rubric.toml", "--samples", "1")
    right = sum({a: row[f"{a}_score"] for a in aspects} == recorded[row["context"]]["expected"] for row in judged)
    print(f"\n{right} of {len(recorded)} raw replies parse to their recorded scores.")


def with_interval(values: list[float]) -> str:
    """The mean in points, with a bootstrap interval over pairs."""
    draw = random.Random(0)
    means = sorted(statistics.fmean(draw.choices(values, k=len(values))) for _ in range(2000))
    return f"{100 * statistics.fmean(values):+.1f} ({100 * means[49]:+.1f} to {100 * means[1949]:+.1f})"


def print_gain(judges: list[str], rows: list[Row]) -> None:
    """One call is a random judge of the panel in a random order. No winner counts half, as a coin would."""

    def credit(verdict: str | None, row: Row) -> float:
        return float(verdict == row["people"]) if verdict in ("a", "b") else 0.5

    rows = [row for row in rows if row["error"] is None]
    one_call = [statistics.fmean([credit(v, row) for v in row["when_a_first"] + row["when_b_first"]]) for row in rows]
    final = [credit(row["winner"], row) for row in rows]
    named = [score for score in final if score != 0.5]
    # For one judge the two are equal by definition.
    gain = with_interval([b - a for a, b in zip(one_call, final, strict=True)]) if len(judges) > 1 else ""
    print(
        f"| {' + '.join(judges)} | {statistics.fmean(one_call):.1%} | {len(named) / len(rows):.1%} "
        f"| {statistics.fmean(named):.1%} | {gain} |"
    )


def replay_pairs(replay: Replay, data: Path) -> None:
    pairs = {row["id"]: row for row in read_rows(data / "pairs/llmbar.jsonl")}
    verdicts = {(row["id"], row["judge"]): row for row in read_rows(data / "recorded/llmbar_verdicts.jsonl")}

    def script(request: Request) -> Any:
        pair = pairs[request.part("context")]
        a_first = request.part("response_A") == pair["response_a"] or request.part("response_B") == pair["response_b"]
        winner = verdicts[pair["id"], request.model]["winner_when_a_first" if a_first else "winner_when_b_first"]
        return "No verdict was recorded." if winner is None else {"winner": "A" if (winner == "a") == a_first else "B"}

    replay.server.script = script
    texts = ("question", "response_a", "response_b")
    rows = [{name: p[name] for name in texts} | {"context": p["id"], "people": p["winner"]} for p in pairs.values()]
    results = [(judges, *replay.run("compare", rows, judges)) for judges in [[judge] for judge in JUDGES] + PANELS]

    print(
        "| Judge | Pairs with both verdicts | Same winner in both orders | Of those, agreeing with people "
        "| Picks the first shown |"
    )
    print("|---|---|---|---|---|")
    for (judge,), compared, summary in results[: len(JUDGES)]:
        agreeing = sum(row["winner"] == row["people"] for row in compared)
        (bias,) = summary["position_bias"]
        print(
            f"| {judge} | {summary['compared']} | {summary['a'] + summary['b']} | {agreeing} "
            f"| {bias['first']} of {bias['picks']} |"
        )

    print(
        "\n| Judges | One call is right | Both orders name a winner | That winner is right "
        "| Gain on all pairs, points |"
    )
    print("|---|---|---|---|---|")
    for judges, compared, _ in results:
        print_gain(judges, compared)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds recorded/, pairs/ and graded/")
    parser.add_argument("--command", type=Path, default=ROOT / "build/repjudge")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        replay = Replay(arguments.command.resolve(), Path(folder))
        replay_pairs(replay, arguments.data)
        replay_scores(replay, arguments.data)


if __name__ == "__main__":
    main()

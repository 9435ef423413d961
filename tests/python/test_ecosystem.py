"""With the real datasets, TRL, Ray and mypy."""

import json
import math
import os
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import repjudge as rj

pytestmark = pytest.mark.slow


def test_datasets_go_in_and_come_out(probe, rows, expected):
    import datasets

    whole = [row | result for row, result in zip(rows, expected, strict=True)]
    labels = datasets.ClassLabel(names=["x", "y"])
    dataset = datasets.Dataset.from_list([row | {"kind": 1} for row in rows]).cast_column("kind", labels)
    backwards = dataset.select(range(len(rows) - 1, -1, -1))
    for scored in (probe.score_rows(backwards), rj.run("score", backwards, probe=probe).output):
        assert scored.features["kind"] == labels
        assert list(scored.remove_columns("kind")) == whole[::-1]
    best = sorted(row["total_score"] or 0 for row in whole)[-5:]
    assert sorted(rj.run("filter", scored, top=5).output["total_score"]) == best
    assert len(rj.run("filter", scored, min=99).output) == 0
    with pytest.raises(TypeError, match="train"):
        probe.score_rows(datasets.DatasetDict(train=dataset))

    # The parent has scored, so its threads are running when these workers are forked.
    mapped = dataset.with_format("arrow").map(probe.score_rows, batched=True, batch_size=4, num_proc=2)
    assert list(mapped.with_format(None).remove_columns("kind")) == whole
    mapped = dataset.map(
        lambda row: {"s": probe.score(row["question"], [row["response"]])[0]["total_score"]}, num_proc=2
    )
    assert list(mapped["s"]) == [row["total_score"] for row in whole]


def test_grpo_trains_on_the_reward(tmp_path):
    import datasets
    import trl

    reward, calls = rj.trl_reward("reasoning"), []

    def witness(prompts, completions, **_):
        calls.append(([prompt[0]["content"] for prompt in prompts], [answer[0]["content"] for answer in completions]))
        return [0.0] * len(prompts)

    questions = [f"Ada has {count} eggs and finds 3 more. How many has she now?" for count in (4, 9)]
    settings = trl.GRPOConfig(
        output_dir=tmp_path,
        max_steps=2,
        num_generations=3,
        per_device_train_batch_size=3,
        max_completion_length=12,
        learning_rate=1e-5,
        logging_steps=1,
        gradient_checkpointing=False,
        use_cpu=True,
        bf16=False,
        report_to="none",
        save_strategy="no",
    )
    prompts = datasets.Dataset.from_list([{"prompt": [{"role": "user", "content": text}]} for text in questions])
    trainer = trl.GRPOTrainer("HuggingFaceTB/SmolLM2-135M-Instruct", [reward, witness], settings, prompts)
    weights = trainer.model.model.layers[0].mlp.up_proj.weight
    before = weights.detach().clone()
    trainer.train()

    steps = [step for step in trainer.state.log_history if "reward" in step]
    assert len(steps) == 2 and not weights.equal(before)
    for step, call in zip(steps, calls, strict=True):
        totals = [row["total_score"] for row in rj.Probe.load("reasoning").score(*call)]
        assert step[f"rewards/{reward.__name__}/mean"] == pytest.approx(sum(totals) / 3, rel=1e-5)
        assert step["reward_std"] > 0 and math.isfinite(step["grad_norm"])


# The shipped script, with a worker that is killed outright in the middle of its third batch.
RAY_RUN = """
import os, pathlib, signal, sys
import ray
from repjudge import ray_score
notes = pathlib.Path.cwd() / "notes"
notes.mkdir()

class Mortal(ray_score.RayScorer):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.batches = 0
        (notes / f"worker-{os.getpid()}").touch(exist_ok=False)

    def __call__(self, batch):
        scored = super().__call__(batch)
        self.batches += 1
        if self.batches == 3:
            try:
                (notes / "killed").touch(exist_ok=False)
            except FileExistsError:
                return scored
            os.kill(os.getpid(), signal.SIGKILL)
        return scored

ray_score.RayScorer = Mortal
ray.init(address="local", num_cpus=3, include_dashboard=False, object_store_memory=200 << 20)
sys.exit(ray_score.main(sys.argv[1:]))
"""


def test_ray_loses_and_doubles_no_row_when_a_worker_dies(python, probe_path, rows, expected, tmp_path):
    (tmp_path / "shards").mkdir()
    for shard in range(4):
        ids = range(shard * 600, (shard + 1) * 600)
        table = pa.Table.from_pylist([rows[at % len(rows)] | {"id": at} for at in ids])
        pq.write_table(table, tmp_path / "shards" / f"{shard}.parquet")
    # Ray stays on loopback and reports nothing. Without this file it would ask the cloud which provider it is on.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    private = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    words = ["shards", "-o", "scored", "--probe", probe_path]
    with tempfile.TemporaryDirectory() as short_path:
        python("-c", RAY_RUN, *words, "--workers", 2, env=private | {"RAY_TMPDIR": short_path}, expect=3)

    notes = os.listdir(tmp_path / "notes")
    assert "killed" in notes and 2 <= len(notes) - 1 <= 3
    written = pq.read_table(tmp_path / "scored").sort_by("id").to_pylist()
    assert written == [rows[at % len(rows)] | {"id": at} | expected[at % len(rows)] for at in range(2400)]
    assert (tmp_path / "scored" / "_SUCCESS").exists()
    assert "not empty" in python("-m", "repjudge.ray_score", *words, env=private, expect=2).stderr


def test_the_types_catch_mistakes(python, root, tmp_path):
    lines = [
        "import pathlib, repjudge",
        "a: pathlib.Path = repjudge.score('in.csv', output='out.csv', dtype='f32')",
        "b: list[dict[str, int]] = repjudge.filter([{'total_score': 1}], top='20%')",
        "c: float = repjudge.trl_reward(repjudge.Probe.load())(['q'], ['r'])[0]",
        "repjudge.score('in.csv', dtype='int4')",
        "repjudge.score('in.csv', prob='x')",
        "repjudge.eval('in.csv')",
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    words = ["-m", "mypy", "--no-site-packages", "--follow-imports=silent", "--output=json", "use.py"]
    printed = python(*words, env={"MYPYPATH": str(root / "python"), "PYTHONPATH": ""}, expect=1).stdout
    assert {json.loads(line)["line"] for line in printed.splitlines()} == {5, 6, 7}

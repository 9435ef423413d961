import json
import os
import resource

import numpy as np
import pytest
from safetensors.numpy import load_file
from support.probes import BACKBONE, labelled_rows, read_probe


def features(repjudge, rows, *options, **checks):
    repjudge.write_rows("in.jsonl", rows)
    return repjudge("features", "in.jsonl", "-o", "out.safetensors", "--backbone", BACKBONE, *options, **checks)


def embeddings_of(*tokens):
    """Read straight from the checkpoint, whose bf16 values are the upper halves of f32 ones."""
    content = (BACKBONE / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    entry = json.loads(content[8:start])["model.embed_tokens.weight"]
    assert entry["dtype"] == "BF16"
    halves = np.frombuffer(content[start:][slice(*entry["data_offsets"])], np.uint16).reshape(entry["shape"])
    vocabulary = json.loads((BACKBONE / "tokenizer.json").read_text())["model"]["vocab"]
    return (halves[[vocabulary[token] for token in tokens]].astype(np.uint32) << 16).view(np.float32)


@pytest.mark.parametrize("options", [["--text", "response"], []])
def test_layer_0_pools_the_embeddings_of_the_response_alone(repjudge, options):
    rows = [{"question": "What comes next?", "response": "7305"}]
    features(repjudge, rows, "--layers", "0,2-3", "--pool", "max,mean,last,min", "--dtype", "f32", *options)
    tensors = load_file(repjudge.folder / "out.safetensors")
    assert set(tensors) == {f"layer{layer}.{pool}" for layer in (0, 2, 3) for pool in ("mean", "last", "min", "max")}
    states = embeddings_of(*"7305")
    for pool, expected in {
        "mean": states.mean(0),
        "last": states[-1],
        "min": states.min(0),
        "max": states.max(0),
    }.items():
        np.testing.assert_allclose(tensors[f"layer0.{pool}"], [expected], atol=1e-6)


def test_the_question_matters_unless_text_is_read_alone(repjudge):
    rows = [{"question": question, "response": "Forty-two."} for question in ("How many?", "Which bus goes there?")]
    for options, same in [([], False), (["--text", "response"], True)]:
        features(repjudge, rows, *options)
        first, second = load_file(repjudge.folder / "out.safetensors")["layer3.mean"]
        assert np.array_equal(first, second) == same


def test_bare_text_is_as_close_to_f32_as_rows_behind_a_prompt(repjudge):
    texts = ["Paris lies on the Seine.", "Seven eights are 56.", "No, I would not.", "def add(a, b): return a + b"]
    texts += ["Boil it for ten minutes.", "我不知道。", "1. Open the lid.", "Sure! Here is a poem about rain."]
    rows = [{"question": "Say something.", "response": text} for text in texts]
    repjudge.write_rows("in.jsonl", rows)

    def states(*options):
        backbone = ["--backbone", "HuggingFaceTB/SmolLM2-135M-Instruct", "--layers", "14", "--pool", "max"]
        repjudge("features", "in.jsonl", "-o", "out.safetensors", *backbone, *options)
        return load_file(repjudge.folder / "out.safetensors")["layer14.max"]

    for options in [[], ["--text", "response"]]:
        exact = states("--dtype", "f32", *options)
        assert np.sqrt(np.mean(((states(*options) - exact) / exact.std(axis=0)) ** 2)) < 0.2


def test_attention_entropy_is_that_of_attending_to_the_tokens_so_far(repjudge):
    rows, path = [{"text": "7"}, {"text": "7305"}], repjudge.folder / "out.safetensors"

    def tensors(pool):
        features(repjudge, rows, "--text", "text", "--layers", "1,3", "--pool", pool)
        return load_file(path)

    together, apart = tensors("entropy,max"), tensors("max") | tensors("entropy")
    assert set(together) == set(apart) == {f"layer{layer}.{pool}" for layer in (1, 3) for pool in ("max", "entropy")}
    for name, tensor in together.items():
        np.testing.assert_allclose(tensor, apart[name], atol=1e-6)
    one_token, four_tokens = together["layer3.entropy"]
    assert one_token.shape == (json.loads((BACKBONE / "config.json").read_text())["num_attention_heads"],)
    np.testing.assert_allclose(one_token, 0, atol=1e-5)
    assert 0 < four_tokens.min() <= four_tokens.max() <= np.log([1, 2, 3, 4]).mean()


def test_a_gpu_keeps_rows_in_order_over_many_batches(repjudge):
    rows = [{"text": text} for digit in "123456" for text in [digit * 3, *[""] * 500]]
    repjudge.emulate_gpu()
    states = []
    for device in ["cpu", "cuda"]:
        features(repjudge, rows, "--text", "text", "--layers", "1", "--device", device, expect=3)
        states.append(load_file(repjudge.folder / "out.safetensors")["layer1.mean"])
    assert np.linalg.norm(states[1] - states[0]) < 0.03 * np.linalg.norm(states[0])


def test_an_unreadable_row_keeps_its_place(repjudge):
    rows = labelled_rows(70)
    features(repjudge, rows)
    whole = load_file(repjudge.folder / "out.safetensors")["layer3.mean"]
    rows[65]["response"] = None
    assert "line 66" in features(repjudge, rows, expect=3).err
    tensors, metadata = read_probe(repjudge.folder / "out.safetensors")
    whole[65] = 0
    assert np.array_equal(tensors["layer3.mean"], whole)
    assert metadata["unread_rows"] == "[65]"


def test_a_run_that_filled_the_disk_carries_on(repjudge):
    def fill_disk():
        limit = (30_000, 30_000)
        features(repjudge, rows, expect=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))

    rows, path = labelled_rows(140), repjudge.folder / "out.safetensors"
    fill_disk()
    assert not path.exists()
    rows[0]["response"] = "Changed in between."
    assert features(repjudge, rows, "--json").summary["resumed"] >= 63
    resumed = path.read_bytes()
    assert features(repjudge, rows, "--json").summary["resumed"] == 0
    assert path.read_bytes() == resumed
    fill_disk()
    assert features(repjudge, rows, "--json", "--pool", "max").summary["resumed"] == 0
    assert not list(repjudge.folder.glob(".repjudge*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--layers", "5"], "0 to 4"),
        (["--layers", "3-1"], "0 to 4"),
        (["--layers", "x"], "0 to 4"),
        (["--pool", "sum"], "mean"),
    ],
)
def test_wrong_options_say_what_is_possible(repjudge, options, message):
    assert message in features(repjudge, labelled_rows(2), *options, expect=2).err
    assert not (repjudge.folder / "out.safetensors").exists()


def test_memory_does_not_grow_with_the_rows(repjudge):
    def peak_kilobytes(count):
        repjudge.write_rows("in.jsonl", [{"text": "ab"}] * count)
        options = ["--backbone", BACKBONE, "--text", "text", "--layers", "all", "--pool", "mean,last,min,max"]
        with repjudge.start("features", "in.jsonl", "-o", "out.safetensors", *options) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    # The larger file holds 100 MB of features.
    assert peak_kilobytes(20_000) < peak_kilobytes(2_000) + 30_000

"""Checks the CUDA back end against f32 on the CPU, and times it beside PyTorch, on random-weight checkpoints.

It needs PyTorch and transformers, and no network. `make gpu-kit` puts it in a folder with everything else it needs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import transformers
from peers.trunk import Trunk

HERE = Path(__file__).resolve().parent
VOCABULARY = 4096
PREAMBLE = [11, 12, 13]
CHECKED_ROWS = 48
LEAST_CORRELATION = 0.999
PYTORCH_BATCH_TOKENS = 16384

Rows = list[list[int]]


@dataclass(frozen=True)
class Shape:
    family: str
    depth: int
    hidden: int
    intermediate: int
    heads: int
    key_heads: int
    head_size: int

    def write_checkpoint(self, folder: Path) -> None:
        config = transformers.AutoConfig.for_model(
            self.family,
            vocab_size=VOCABULARY,
            hidden_size=self.hidden,
            intermediate_size=self.intermediate,
            num_hidden_layers=self.depth + 1,  # So that the layer read is not the last, normalised one.
            num_attention_heads=self.heads,
            num_key_value_heads=self.key_heads,
            head_dim=self.head_size,
            max_position_embeddings=8192,
        )
        torch.manual_seed(0)
        transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
        (folder / "tokenizer.json").write_text("{}")  # Rows are token ids.

    def operations(self, tokens: int) -> int:
        """Of a row's linear layers and causal attention."""
        weights = self.hidden * (2 * (self.heads + self.key_heads) * self.head_size + 3 * self.intermediate)
        return 2 * self.depth * tokens * (weights + self.heads * self.head_size * tokens)


SHAPES = {
    "SmolLM2-360M": Shape("llama", 20, 960, 2560, 15, 5, 64),
    "Qwen3-1.7B": Shape("qwen3", 18, 2048, 6144, 16, 8, 128),
    "tiny": Shape("qwen3", 2, 64, 128, 2, 1, 128),
}


def mixed_rows(count: int, median_length: int) -> Rows:
    random = np.random.default_rng(0)
    lengths = np.clip(random.lognormal(np.log(median_length), 0.7, count), 8, 4000).astype(int)
    # Each row has words of its own, as a text has a topic.
    topics = (random.integers(VOCABULARY, size=64) for _ in lengths)
    return [PREAMBLE + random.choice(topic, length).tolist() for topic, length in zip(topics, lengths, strict=True)]


def run_ours(kit: Path, checkpoint: Path, depth: int, device: str, rows: Rows, runs: int) -> tuple[float, np.ndarray]:
    # PyTorch's wheels bring cuBLASLt, so a machine without the toolkit has it there.
    nvidia = Path(torch.__file__).parent.parent / "nvidia"
    folders = [kit / "lib", *(path.parent for path in nvidia.rglob("libcublasLt.so*")), os.getenv("LD_LIBRARY_PATH")]
    dtype, threads = "bf16" if device == "cuda" else "f32", len(os.sched_getaffinity(0))
    output = subprocess.run(
        [kit / "engine_speed", checkpoint, str(depth), dtype, str(threads), device],
        input=(json.dumps({"preamble": PREAMBLE, "rows": rows}) + "\n") * runs,
        env=os.environ | {"LD_LIBRARY_PATH": ":".join(str(folder) for folder in folders if folder)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    replies = [json.loads(line) for line in output.splitlines()]
    return min(reply["seconds"] for reply in replies), np.array(replies[0]["features"])


@torch.inference_mode()
def time_pytorch(trunk: Callable[[torch.Tensor], torch.Tensor], rows: Rows, device: str) -> float:
    """Length-sorted batches. They are padded on the right, which causal attention hides without a mask."""
    rest, batches = sorted(rows, key=len, reverse=True), []
    while rest:
        count = max(1, PYTORCH_BATCH_TOKENS // len(rest[0]))
        batch, rest = rest[:count], rest[count:]
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in batch], batch_first=True, padding_value=-1)
        batches.append(ids)

    def mean_states(ids: torch.Tensor) -> torch.Tensor:
        real = (ids >= 0).unsqueeze(-1)
        return (trunk(ids.clamp(min=0)) * real).sum(1, dtype=torch.float32) / real.sum(1)

    def seconds() -> float:
        start = time.perf_counter()
        torch.cat([mean_states(ids.to(device, non_blocking=True)) for ids in batches]).cpu()
        return time.perf_counter() - start

    return min(seconds() for _ in range(3))


def worst_correlation(features: np.ndarray, exact: np.ndarray) -> float:
    """Over 32 random linear probes on standardised features."""
    probes = np.random.default_rng(1).normal(size=(32, exact.shape[1])) / exact.std(axis=0)
    return min(float(np.corrcoef(features @ probe, exact @ probe)[0, 1]) for probe in probes)


def check_and_time(name: str, arguments: argparse.Namespace, checkpoint: Path) -> bool:
    shape, rows = SHAPES[name], mixed_rows(arguments.rows, arguments.median_length)
    shape.write_checkpoint(checkpoint)
    seconds, features = run_ours(arguments.kit, checkpoint, shape.depth, "cuda", rows, runs=3)
    _, exact = run_ours(arguments.kit, checkpoint, shape.depth, "cpu", rows[:CHECKED_ROWS], runs=1)
    correlation = worst_correlation(features[:CHECKED_ROWS], exact)
    teraflops = sum(shape.operations(len(row) - len(PREAMBLE)) for row in rows) / seconds / 1e12
    share = teraflops / arguments.peak
    print(f"{name}, {shape.depth} layers, {len(rows)} rows, {sum(map(len, rows))} tokens")
    print(f"  scores correlate {correlation:.5f} with f32 on the CPU (at least {LEAST_CORRELATION} is needed)")
    print(f"  repjudge: {len(rows) / seconds:,.0f} rows/s, {teraflops:.0f} TFLOP/s, {share:.0%} of peak")

    trunk = Trunk(checkpoint, shape.depth, torch.bfloat16).to(arguments.pytorch_device)
    for mode in arguments.pytorch:
        model = torch.compile(trunk, dynamic=True) if mode == "compiled" else trunk
        theirs = time_pytorch(model, rows, arguments.pytorch_device)
        print(
            f"  PyTorch bf16, {mode}: {len(rows) / theirs:,.0f} rows/s; repjudge is {theirs / seconds:.2f}x", flush=True
        )
    return correlation >= LEAST_CORRELATION


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--kit", type=Path, default=HERE, help="the folder with engine_speed and the plug-in")
    add("--shapes", nargs="+", choices=SHAPES, default=["SmolLM2-360M", "Qwen3-1.7B"], help="models to time")
    add("--rows", type=int, default=2048, help="rows of mixed length")
    add("--median-length", type=int, default=280, help="in tokens")
    add("--peak", type=float, default=989, help="the card's dense bf16 TFLOP/s; the default is an H100 SXM's")
    add("--pytorch", nargs="+", choices=["eager", "compiled"], default=["eager", "compiled"], help="ways to run it")
    add("--pytorch-device", default="cuda", help="cpu tries this script out without a GPU")
    arguments = parser.parse_args()
    if arguments.pytorch_device == "cuda":
        if not torch.cuda.is_available():
            raise SystemExit("PyTorch sees no GPU. Run this on a machine where nvidia-smi shows one.")
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    passed = []
    for name in arguments.shapes:
        with tempfile.TemporaryDirectory() as folder:
            passed.append(check_and_time(name, arguments, Path(folder)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

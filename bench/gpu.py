"""Runs the conformance suite on a GPU. Then, on random-weight checkpoints, checks the CUDA back end against f32 on the
CPU, and times it beside PyTorch.

It needs PyTorch and transformers, and no network. `make gpu-kit` puts it in a folder with everything else it needs.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import transformers
from peers.trunk import Trunk

HERE = Path(__file__).resolve().parent
VOCABULARY = 4096
PREAMBLE = [11, 12, 13]
CHECKED_ROWS = 64
TIMED_RUNS = 3
# bf16 is a GPU's default. For scale, the CPU's int8 gives 0.997 to 0.999 on these checkpoints.
LEAST_CORRELATIONS = {"bf16": 0.999, "int8": 0.995}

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

    def write_checkpoint(self, folder: Path, device: str) -> None:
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
        with torch.device(device):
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


def environment_for(kit: Path) -> dict[str, str]:
    # PyTorch's wheels bring cuBLASLt, so a machine without the toolkit has it there.
    nvidia = Path(torch.__file__).parent.parent / "nvidia"
    folders = [kit / "lib", *(path.parent for path in nvidia.rglob("libcublasLt.so*")), os.getenv("LD_LIBRARY_PATH")]
    libraries = ":".join(str(folder) for folder in folders if folder)
    return os.environ | {"LD_LIBRARY_PATH": libraries, "REPJUDGE_PLUGINS": str(kit)}


def conforms(kit: Path) -> bool:
    words = [str(kit / "engine_test"), "--gtest_filter=*/cuda", "--gtest_brief=1"]
    result = subprocess.run(words, cwd=kit, env=environment_for(kit), stdout=subprocess.PIPE, text=True, check=False)
    print(result.stdout, flush=True)
    return result.returncode == 0 and "[  PASSED  ] 0" not in result.stdout


def run_ours(kit: Path, checkpoint: Path, depth: int, dtype: str, rows: Rows) -> tuple[float, np.ndarray]:
    """The seconds that reading takes once warm, and the first rows' states. f32 is read once, on the CPU."""
    device, runs = ("cpu", 1) if dtype == "f32" else ("cuda", 1 + TIMED_RUNS)
    output = subprocess.run(
        [kit / "engine_speed", checkpoint, str(depth), dtype, str(len(os.sched_getaffinity(0))), device],
        input=(json.dumps({"preamble": PREAMBLE, "rows": rows, "shown": min(len(rows), CHECKED_ROWS)}) + "\n") * runs,
        env=environment_for(kit),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    replies = [json.loads(line) for line in output.splitlines()]
    return statistics.median(reply["seconds"] for reply in replies[-TIMED_RUNS:]), np.array(replies[-1]["features"])


def sorted_batches(rows: Rows, most_tokens: int) -> list[torch.Tensor]:
    """They are padded on the right, with -1, which causal attention hides without a mask."""
    rest, batches = sorted(rows, key=len, reverse=True), []
    while rest:
        count = max(1, most_tokens // len(rest[0]))
        batch, rest = [torch.tensor(row) for row in rest[:count]], rest[count:]
        batches.append(torch.nn.utils.rnn.pad_sequence(batch, batch_first=True, padding_value=-1))
    return batches


@torch.inference_mode()
def time_pytorch(trunk: Callable[[torch.Tensor], torch.Tensor], batches: list[torch.Tensor]) -> float:
    def mean_states(ids: torch.Tensor) -> torch.Tensor:
        real = (ids >= 0).unsqueeze(-1)
        return (trunk(ids.clamp(min=0)) * real).sum(1, dtype=torch.float32) / real.sum(1)

    start = time.perf_counter()
    torch.cat([mean_states(ids) for ids in batches]).cpu()
    return time.perf_counter() - start


def worst_correlation(features: np.ndarray, exact: np.ndarray) -> float:
    """Over 32 random linear probes on standardised features."""
    probes = np.random.default_rng(1).normal(size=(32, exact.shape[1])) / exact.std(axis=0)
    return min(float(np.corrcoef(features @ probe, exact @ probe)[0, 1]) for probe in probes)


def check_and_time(name: str, arguments: argparse.Namespace, checkpoint: Path) -> bool:
    shape, rows = SHAPES[name], mixed_rows(arguments.rows, arguments.median_length)
    shape.write_checkpoint(checkpoint, arguments.pytorch_device)
    print(f"{name}, {shape.depth} layers, {len(rows)} rows, {sum(map(len, rows))} tokens", flush=True)
    ours = {dtype: run_ours(arguments.kit, checkpoint, shape.depth, dtype, rows) for dtype in LEAST_CORRELATIONS}

    trunk = Trunk(checkpoint, shape.depth, torch.bfloat16).to(arguments.pytorch_device)
    models = {mode: torch.compile(trunk, dynamic=True) if mode == "compiled" else trunk for mode in arguments.pytorch}
    batches = [ids.to(arguments.pytorch_device) for ids in sorted_batches(rows, arguments.pytorch_batch)]
    # Nothing is timed while the CPU reads and PyTorch compiles and warms up.
    with ThreadPoolExecutor() as pool:
        exact = pool.submit(run_ours, arguments.kit, checkpoint, shape.depth, "f32", rows[:CHECKED_ROWS])
        for model in models.values():
            time_pytorch(model, batches)
    theirs = {
        mode: statistics.median(time_pytorch(model, batches) for _ in range(TIMED_RUNS))
        for mode, model in models.items()
    }

    for mode, seconds in theirs.items():
        print(f"  PyTorch bf16, {mode}: {len(rows) / seconds:,.0f} rows/s")
    operations = sum(shape.operations(len(row) - len(PREAMBLE)) for row in rows)
    correlations = {dtype: worst_correlation(features, exact.result()[1]) for dtype, (_, features) in ours.items()}
    for dtype, (seconds, _) in ours.items():
        ratios = ", ".join(f"{other / seconds:.2f}x {mode}" for mode, other in theirs.items())
        print(
            f"  repjudge {dtype}: {len(rows) / seconds:,.0f} rows/s, {ratios}; "
            f"{operations / seconds / 1e12 / arguments.peak:.0%} of the bf16 peak; "
            f"scores correlate {correlations[dtype]:.5f} with f32 on the CPU",
            flush=True,
        )
    return all(correlations[dtype] >= least for dtype, least in LEAST_CORRELATIONS.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--kit", type=Path, default=HERE, help="the folder with engine_speed and the plug-in")
    add("--shapes", nargs="+", choices=SHAPES, default=["SmolLM2-360M", "Qwen3-1.7B"], help="models to time")
    add("--rows", type=int, default=2048, help="rows of mixed length")
    add("--median-length", type=int, default=280, help="in tokens")
    add("--peak", type=float, default=989, help="the card's dense bf16 TFLOP/s; the default is an H100 SXM's")
    add("--pytorch", nargs="+", choices=["eager", "compiled"], default=["eager", "compiled"], help="ways to run it")
    add("--pytorch-batch", type=int, default=16384, help="tokens in one of its batches, padding included")
    add("--pytorch-device", default="cuda", help="cpu tries this script out without a GPU")
    arguments = parser.parse_args()
    if arguments.pytorch_device == "cuda":
        if not torch.cuda.is_available():
            raise SystemExit("PyTorch sees no GPU. Run this on a machine where nvidia-smi shows one.")
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    passed = [conforms(arguments.kit)]
    for name in arguments.shapes:
        with tempfile.TemporaryDirectory() as folder:
            passed.append(check_and_time(name, arguments, Path(folder)))
    print("All checks passed." if all(passed) else f"FAILED: a test, or a correlation under {LEAST_CORRELATIONS}.")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

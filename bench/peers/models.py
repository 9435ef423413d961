"""The models that are timed, and where their files lie."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree

from huggingface_hub import hf_hub_download

SMOLLM2_360M = "HuggingFaceTB/SmolLM2-360M-Instruct"


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    repository: str | None  # None: the Qwen3-0.6B shape, with random weights.
    depth: int
    error_rows: int
    batch_tokens_a_thread: int

    def folder(self, cache: Path) -> Path:
        return cache / f"{self.name}-{self.depth}-layers"

    def checkpoint(self, cache: Path) -> Path:
        if self.repository is None:
            return self.folder(cache) / "checkpoint"
        for name in ("tokenizer.json", "model.safetensors"):
            download(self.repository, name)
        return download(self.repository, "config.json").parent


MODELS = {
    model.name: model
    for model in (
        Model("360m", "SmolLM2-360M-Instruct", SMOLLM2_360M, depth=20, error_rows=8, batch_tokens_a_thread=360),
        Model(
            "1.7b",
            "SmolLM2-1.7B-Instruct",
            "HuggingFaceTB/SmolLM2-1.7B-Instruct",
            depth=16,
            error_rows=4,
            batch_tokens_a_thread=180,
        ),
        Model(
            "qwen3", "The Qwen3-0.6B shape (random weights)", None, depth=18, error_rows=8, batch_tokens_a_thread=360
        ),
    )
}


def download(repository: str, name: str) -> Path:
    return Path(hf_hub_download(repository, name))


def tokenizer_file() -> Path:
    """All three models use this tokenizer, so they read the same rows."""
    return download(SMOLLM2_360M, "tokenizer.json")


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """A folder that gets its name only once it is complete, so that a stopped conversion is never loaded."""
    partial = target.with_name(target.name + ".partial")
    rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    yield partial
    partial.rename(target)

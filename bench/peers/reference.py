"""The right answer, from transformers in f32, and an engine's distance from it."""

import hashlib
import json
from pathlib import Path

import numpy as np

from peers.models import Model
from peers.rows import Rows


def reference_file(model: Model, cache: Path, rows: Rows) -> Path:
    digest = hashlib.sha256(json.dumps(rows.reference).encode()).hexdigest()[:16]
    return model.folder(cache) / f"reference-{digest}.npy"


def write_reference(model: Model, cache: Path, rows: Rows) -> None:
    import torch
    from torch.utils.mkldnn import to_mkldnn

    from peers.trunk import load_layers

    layers = load_layers(model.checkpoint(cache), model.depth, torch.float32)
    # Still f32, but on oneDNN: the default library is much slower on AMD processors.
    for layer in layers.layers:
        layer.mlp, layer.self_attn = to_mkldnn(layer.mlp), to_mkldnn(layer.self_attn)
    with torch.no_grad():
        states = (layers(torch.tensor([row])).last_hidden_state[0] for row in rows.reference)
        features = torch.stack([row[len(rows.preamble) :].mean(0) for row in states])
    target = reference_file(model, cache, rows)
    target.parent.mkdir(parents=True, exist_ok=True)
    np.save(target, features.numpy())


def feature_error(features: list[list[float]], reference: np.ndarray) -> float:
    """Root mean square difference on the first rows, each feature in its standard deviation between all rows."""
    difference = np.array(features) - reference[: len(features)]
    return float(np.sqrt(np.mean((difference / reference.std(axis=0, ddof=1)) ** 2)))

"""Puts a peer behind the protocol of engine_speed, so that one loop times every engine.

Rows start with the preamble. For each line {"preamble": [ids], "rows": [[ids], ...]} it prints
{"seconds": s, "features": [[floats], ...]}.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

from peers import runners
from peers.models import MODELS, Model


def load(engine: str, model: Model, cache: Path, threads: int, isa: str) -> runners.Forward:
    # Under AVX2, bf16 is emulated and slower than f32.
    bf16 = engine.endswith("bf16") and isa != "avx2"
    match engine.split("-")[0]:
        case "pytorch":
            return runners.load_pytorch(model.checkpoint(cache), model.depth, threads, bf16)
        case "openvino":
            return runners.load_openvino(model.folder(cache) / engine, threads, bf16)
        case "onnxruntime":
            return runners.load_onnxruntime(model.folder(cache) / engine, threads)
    return runners.load_paper(model.checkpoint(cache), threads)


def main(engine: str, model: str, cache: str, threads: str, isa: str) -> None:
    forward = load(engine, MODELS[model], Path(cache), int(threads), isa)
    for request in map(json.loads, sys.stdin):
        ids = np.array(request["rows"])
        start = time.perf_counter()
        features = forward(ids)[:, len(request["preamble"]) :].mean(axis=1)
        seconds = time.perf_counter() - start
        print(json.dumps({"seconds": seconds, "features": features.tolist()}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Makes what the cache lacks. Each step has its own process, which gives its memory back before anything is timed."""

import sys
from pathlib import Path

from peers import process
from peers.engines import PAPER, Engine
from peers.models import MODELS, Model
from peers.reference import reference_file, write_reference
from peers.rows import Rows, load_rows
from peers.settings import Settings


def prepare(engine: Engine, model: Model, rows: Rows, settings: Settings) -> None:
    folder = model.folder(settings.cache)
    steps = {"checkpoint": model.checkpoint(settings.cache)}
    if engine is not PAPER:
        steps["reference"] = reference_file(model, settings.cache, rows)
    if engine.name.startswith("openvino"):
        steps["openvino-bf16"] = folder / "openvino-bf16"
    if engine.name.startswith(("openvino", "onnxruntime")):
        steps[engine.name] = folder / engine.name
    for step, result in steps.items():
        if not result.exists():
            print(f"{model.name}: preparing {step}", file=sys.stderr)
            process.run(process.python_module("prepare", step, model.name, settings.cache, settings.data), "native")


def make(step: str, model: Model, cache: Path, data: Path) -> None:
    checkpoint, target = model.checkpoint(cache), model.folder(cache) / step
    if step == "checkpoint":
        from peers.trunk import write_random_qwen3

        write_random_qwen3(checkpoint)
    elif step == "reference":
        write_reference(model, cache, load_rows(data, []))
    elif step.startswith("onnxruntime"):
        from peers import onnx_convert

        onnx_convert.export(checkpoint, model.depth, target, blockwise=step.endswith("blocks"))
    else:
        from peers import openvino_convert

        exported = target.with_name("openvino-bf16")
        if target == exported:
            openvino_convert.export(checkpoint, model.depth, target)
        elif step.endswith("weights"):
            openvino_convert.compress_weights(exported, target)
        else:
            openvino_convert.quantize(exported, load_rows(data, []).calibration, target)


if __name__ == "__main__":
    make(sys.argv[1], MODELS[sys.argv[2]], Path(sys.argv[3]), Path(sys.argv[4]))

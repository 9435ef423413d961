"""The engines that are compared, as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Engine:
    name: str
    title: str
    obeys_isa: bool = True

    def label(self, isa: str) -> str:
        return self.title.replace("bf16", "f32") if isa == "avx2" and self is not OURS else self.title


OURS = Engine("repjudge", "repjudge, int8")
PAPER = Engine("paper", "The paper's pipeline")
# ONNX Runtime picks its kernels from CPUID alone (core/mlas/lib/platform.cpp), and has no setting to narrow them.
PEERS = (
    Engine("pytorch-bf16", "PyTorch, bf16"),
    Engine("openvino-bf16", "OpenVINO, bf16"),
    Engine("openvino-int8-weights", "OpenVINO, int8 weights"),
    Engine("openvino-int8-static", "OpenVINO, static int8 with SmoothQuant"),
    Engine("onnxruntime-int8-dynamic", "ONNX Runtime, dynamic int8", obeys_isa=False),
    Engine("onnxruntime-int8-blocks", "ONNX Runtime, int8 in blocks", obeys_isa=False),
)
ENGINES = {engine.name: engine for engine in (OURS, *PEERS, PAPER)}

ISA_ENVIRONMENT = {
    "native": {},
    "avx2": {
        "REPJUDGE_ISA": "avx2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",  # PyTorch, OpenVINO and the bare rate
        "OV_CPU_MAX_ISA": "AVX2",  # Without it, OpenVINO plans for VNNI and returns empty results.
        "ATEN_CPU_CAPABILITY": "avx2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    },
}

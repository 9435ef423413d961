"""Loads a peer, and gives a function from a batch of token ids to their hidden states.

Each peer is imported only in the process that times it, so that their thread pools never meet.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np

Forward = Callable[[np.ndarray], np.ndarray]

PAPER_ASPECTS = 5
PAPER_RUBRIC_TOKENS = 190


def load_pytorch(checkpoint: Path, depth: int, threads: int, bf16: bool) -> Forward:
    import torch

    from peers.trunk import Trunk

    torch.set_num_threads(threads)
    trunk = Trunk(checkpoint, depth, torch.bfloat16 if bf16 else torch.float32)
    return torch.inference_mode()(lambda ids: trunk(torch.from_numpy(ids)).float().numpy())


def load_openvino(folder: Path, threads: int, bf16: bool) -> Forward:
    import openvino

    settings = {
        "INFERENCE_NUM_THREADS": str(threads),
        "ENABLE_HYPER_THREADING": "YES",
        # Left at bf16, its default where the processor has it, compressed weights are widened and multiplied in bf16.
        # At f32 the activations are quantised by groups and the products are int8, which is much faster.
        "INFERENCE_PRECISION_HINT": "bf16" if bf16 else "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": "64",
    }
    request = openvino.compile_model(folder / "model.xml", "CPU", settings).create_infer_request()
    return lambda ids: request.infer([ids], share_inputs=True, share_outputs=True)[0]


def load_onnxruntime(folder: Path, threads: int) -> Forward:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(folder / "model.onnx", options, providers=["CPUExecutionProvider"])

    def forward(ids: np.ndarray) -> np.ndarray:
        rows, length = ids.shape
        last_positions = np.full(rows, length - 1, np.int32)
        return session.run(None, {"ids": ids, "last_positions": last_positions, "length": np.array(length, np.int32)})[
            0
        ]

    return forward


def load_paper(checkpoint: Path, threads: int) -> Forward:
    """Li et al., ICLR 2026: a prompt an aspect, every layer, the attention matrices and the output head, in f32."""
    import torch
    from transformers import AutoModelForCausalLM

    torch.set_num_threads(threads)
    model = AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32, attn_implementation="eager")
    # A rubric's words make no difference to the time it takes.
    rubrics = np.random.default_rng(0).integers(model.config.vocab_size, size=(PAPER_ASPECTS, PAPER_RUBRIC_TOKENS))

    @torch.no_grad()
    def forward(ids: np.ndarray) -> np.ndarray:
        prompts = torch.from_numpy(np.array([[*rubric, *row] for rubric in rubrics for row in ids]))
        output = model(prompts, output_hidden_states=True, output_attentions=True)
        for states, attention in zip(output.hidden_states[1:], output.attentions, strict=True):
            states.mean(1)
            torch.special.entr(attention).sum(-1).mean(-1)
        return output.hidden_states[-1].numpy()

    return forward

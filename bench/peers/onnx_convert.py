"""Writes a model for ONNX Runtime from its fused operators, as its own builder for language models does.

That builder cannot leave out the final norm, and a traced export leaves attention and rotation unfused.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from peers.models import new_folder
from peers.trunk import load_layers

CONTRIB = "com.microsoft"
BLOCK = 128


class Graph:
    """`blockwise` scales weights and activations by blocks. Otherwise the products are those of `quantize_dynamic`."""

    def __init__(self, blockwise: bool) -> None:
        self.blockwise = blockwise
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: np.ndarray | torch.Tensor) -> str:
        array = value.detach().float().numpy() if isinstance(value, torch.Tensor) else value
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> str:
        names = [f"node{len(self.nodes)}.{output}" for output in range(outputs)]
        self.nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return names[0]

    def normalize(self, states: str, norm: torch.nn.Module) -> str:
        gain = self.constant(norm.weight)
        return self.add("SimplifiedLayerNormalization", states, gain, axis=-1, epsilon=norm.variance_epsilon)

    def project(self, states: str, *linears: torch.nn.Module) -> str:
        weight = torch.cat([linear.weight.detach() for linear in linears]).float()
        outputs, inputs = weight.shape
        if self.blockwise:
            weight = torch.nn.functional.pad(weight, (0, -inputs % BLOCK)).view(outputs, -1, BLOCK)
        scale = weight.abs().amax(-1, keepdim=True).clamp_min(1e-12) / 127
        levels, scales = (weight / scale).round_(), self.constant(scale.flatten())
        if self.blockwise:
            stored = self.constant(levels.add_(128).to(torch.uint8).numpy())
            # Accuracy level 4 is the one that multiplies in int8.
            shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
            return self.add("MatMulNBits", states, stored, scales, domain=CONTRIB, outputs=1, **shape)
        stored = self.constant(levels.to(torch.int8).T.contiguous().numpy())
        return self.add("DynamicQuantizeMatMul", states, stored, scales, domain=CONTRIB)

    def project_heads(self, states: str, linear: torch.nn.Module, norm: torch.nn.Module) -> str:
        by_head = self.constant(np.array([0, 0, -1, len(norm.weight)]))
        heads = self.normalize(self.add("Reshape", self.project(states, linear), by_head), norm)
        return self.add("Reshape", heads, self.constant(np.array([0, 0, -1])))

    def attend(self, states: str, attention: torch.nn.Module, rotation: list[str]) -> str:
        if hasattr(attention, "q_norm"):
            qkv = [
                self.project_heads(states, attention.q_proj, attention.q_norm),
                self.project_heads(states, attention.k_proj, attention.k_norm),
                self.project(states, attention.v_proj),
            ]
        else:
            qkv = [self.project(states, attention.q_proj, attention.k_proj, attention.v_proj), "", ""]
        mixed = self.add(
            "GroupQueryAttention",
            *[*qkv, "", "", "last_positions", "length", *rotation],
            outputs=3,
            domain=CONTRIB,
            num_heads=attention.config.num_attention_heads,
            kv_num_heads=attention.config.num_key_value_heads,
            do_rotary=1,
        )
        return self.project(mixed, attention.o_proj)

    def feed_forward(self, states: str, mlp: torch.nn.Module) -> str:
        gate = self.project(states, mlp.gate_proj)
        gated = self.add("Mul", self.add("Mul", gate, self.add("Sigmoid", gate)), self.project(states, mlp.up_proj))
        return self.project(gated, mlp.down_proj)


def export(checkpoint: Path, depth: int, target: Path, blockwise: bool) -> None:
    model = load_layers(checkpoint, depth, torch.bfloat16)
    graph = Graph(blockwise)
    tables = model.rotary_emb(torch.zeros(1), torch.arange(model.config.max_position_embeddings).unsqueeze(0))
    rotation = [graph.constant(table[0].chunk(2, dim=-1)[0]) for table in tables]
    states = graph.add("Gather", graph.constant(model.embed_tokens.weight), "ids")
    for layer in model.layers:
        attended = graph.attend(graph.normalize(states, layer.input_layernorm), layer.self_attn, rotation)
        states = graph.add("Add", states, attended)
        fed = graph.feed_forward(graph.normalize(states, layer.post_attention_layernorm), layer.mlp)
        states = graph.add("Add", states, fed)

    inputs = [
        helper.make_tensor_value_info("ids", TensorProto.INT64, ["rows", "tokens"]),
        helper.make_tensor_value_info("last_positions", TensorProto.INT32, ["rows"]),
        helper.make_tensor_value_info("length", TensorProto.INT32, []),
    ]
    output = helper.make_tensor_value_info(states, TensorProto.FLOAT, ["rows", "tokens", model.config.hidden_size])
    converted = helper.make_model(
        helper.make_graph(graph.nodes, "trunk", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(CONTRIB, 1)],
        ir_version=10,
    )
    with new_folder(target) as folder:
        onnx.save(converted, folder / "model.onnx", save_as_external_data=True, location="weights")

"""Writes the tiny checkpoints in tests/data/models, and what transformers computes from them and from SmolLM2-135M.

Needs torch, transformers and tokenizers. Run it from the repository root.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from tokenizer_families import PROSE, train_tokenizer
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoTokenizer, LlamaConfig
from transformers.models.llama.modeling_llama import LlamaRotaryEmbedding

FOLDER = Path("tests/data/models")
REAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VOCABULARY = 640
TOKENS = 131

LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
YARN_ROPE = {"rope_type": "yarn", "rope_theta": 10000.0, "factor": 4.0, "original_max_position_embeddings": 512}


def shape(layers: int, hidden: int, intermediate: int, heads: int, key_heads: int) -> dict[str, Any]:
    return {
        "num_hidden_layers": layers,
        "hidden_size": hidden,
        "intermediate_size": intermediate,
        "num_attention_heads": heads,
        "num_key_value_heads": key_heads,
        "vocab_size": VOCABULARY,
        "max_position_embeddings": 2048,
        "tie_word_embeddings": True,
        "bos_token_id": None,
        "eos_token_id": None,
    }


def write_checkpoint(name: str, architecture: str, family: str, dtype: torch.dtype, **settings: Any) -> None:
    folder = FOLDER / name
    shutil.rmtree(folder, ignore_errors=True)
    shard_size = settings.pop("shard_size", "1GB")
    model_class = settings.pop("model_class", AutoModelForCausalLM)
    torch.manual_seed(sum(name.encode()))
    model = model_class.from_config(AutoConfig.for_model(architecture, **settings))
    for key, weight in model.named_parameters():
        if "norm" in key:
            weight.uniform_(0.6, 1.8)
        elif key.endswith("bias"):
            weight.normal_(0, 0.3)
        elif "embed" in key:
            weight.normal_(0, 1)
        else:
            # Large queries and keys keep attention far from uniform.
            weight.normal_(0, (1.3 if "q_proj" in key or "k_proj" in key else 0.6) / weight.shape[1] ** 0.5)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard_size)
    (folder / "generation_config.json").unlink(missing_ok=True)
    train_tokenizer(family, [PROSE], VOCABULARY).save(str(folder / "tokenizer.json"), pretty=False)

    ids = torch.randint(VOCABULARY, (TOKENS,))
    hidden, entropy = read(str(folder), ids)
    save_file({"ids": ids.float(), "hidden": hidden, "entropy": entropy}, folder / "golden.safetensors")


def read(model_name: str, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Hidden states [layers + 1, tokens, hidden], and attention entropy [layers, heads] in nats, mean over queries."""
    model = AutoModel.from_pretrained(model_name, dtype=torch.float32, attn_implementation="eager")
    output = model(ids[None], output_hidden_states=True, output_attentions=True)
    return torch.cat(output.hidden_states), torch.special.entr(torch.cat(output.attentions)).sum(-1).mean(-1)


def write_real_golden() -> None:
    text = (
        "Question:\nA ferry carries 48 cars a trip and makes 7 trips. How many cars is that?\n\n"
        "Response:\nEach trip takes 48 cars, so 7 trips take 48 × 7 = 336 cars."
    )
    ids = torch.tensor(AutoTokenizer.from_pretrained(REAL_MODEL)(text).input_ids)
    hidden, entropy = read(REAL_MODEL, ids)
    golden = {"ids": ids.float(), "mean": hidden.mean(1), "last": hidden[:, -1].contiguous(), "entropy": entropy}
    save_file(golden, FOLDER / "smollm2-135m.golden.safetensors", metadata={"text": text})


def write_rope_golden() -> None:
    variants: list[dict[str, Any]] = [
        {},
        {"rope_theta": 1e6, "rope_scaling": None},
        {"rope_theta": 5e4, "rope_scaling": {"type": "linear", "factor": 4.0}},
        {"rope_scaling": {"rope_type": "dynamic", "factor": 2.0}},
        {"rope_parameters": LLAMA3_ROPE},
        {"rope_parameters": YARN_ROPE},
        {"rope_parameters": YARN_ROPE | {"factor": None, "truncate": False, "beta_fast": 16, "beta_slow": 2}},
        {"rope_parameters": YARN_ROPE | {"mscale": 1.0, "mscale_all_dim": 0.7}},
        {"rope_parameters": YARN_ROPE | {"attention_factor": 1.5}, "original_max_position_embeddings": 256},
    ]
    cases = []
    for variant in variants:
        text = json.dumps({"model_type": "llama"} | shape(1, 64, 64, 2, 2) | variant)
        rope = LlamaRotaryEmbedding(LlamaConfig.from_dict(json.loads(text)))
        cases.append(
            json.dumps({"config": text, "frequencies": rope.inv_freq.tolist(), "gain": rope.attention_scaling})
        )
    (FOLDER / "rope.golden.json").write_text("[\n" + ",\n".join(cases) + "\n]\n")


def main() -> None:
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    write_checkpoint("llama", "llama", "smollm2", torch.bfloat16, **shape(4, 64, 128, 4, 2), rms_norm_eps=1e-5)
    write_checkpoint(
        "llama3", "llama", "llama3", torch.float32, **shape(3, 42, 75, 3, 1),
        head_dim=10, attention_bias=True, mlp_bias=True, rope_parameters=LLAMA3_ROPE,
    )  # fmt: skip
    write_checkpoint(
        "qwen2", "qwen2", "qwen", torch.float16, **shape(3, 48, 80, 2, 2) | {"tie_word_embeddings": False},
        rope_parameters=YARN_ROPE, shard_size="100KB",
    )  # fmt: skip
    write_checkpoint(
        "qwen3", "qwen3", "qwen", torch.bfloat16, **shape(3, 32, 96, 4, 2), head_dim=64, model_class=AutoModel,
    )  # fmt: skip
    write_real_golden()
    write_rope_golden()


if __name__ == "__main__":
    main()

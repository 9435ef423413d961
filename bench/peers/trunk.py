"""The first layers of a transformers model: what PyTorch runs, and what the other peers are converted from."""

from pathlib import Path
from shutil import copyfile

import torch
import transformers

from peers.models import new_folder, tokenizer_file

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Trunk(torch.nn.Module):
    """Token ids to hidden_states[depth]. Rows of a batch have one length, so there is no mask to pay for."""

    def __init__(self, checkpoint: Path, depth: int, dtype: torch.dtype) -> None:
        super().__init__()
        self.model = load_layers(checkpoint, depth, dtype)
        self.eval().requires_grad_(False)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        states = self.model.embed_tokens(ids)
        rotation = self.model.rotary_emb(states, torch.arange(ids.shape[1], device=ids.device).unsqueeze(0))
        for layer in self.model.layers:
            states = layer(states, position_embeddings=rotation)
        return states


def load_layers(checkpoint: Path, depth: int, dtype: torch.dtype) -> transformers.PreTrainedModel:
    config = transformers.AutoConfig.from_pretrained(checkpoint)
    config.num_hidden_layers = depth
    config.use_cache = False
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:depth]
    model = transformers.AutoModel.from_pretrained(checkpoint, config=config, dtype=dtype, attn_implementation="sdpa")
    model.norm = torch.nn.Identity()
    return model


def write_random_qwen3(target: Path) -> None:
    config = transformers.Qwen3Config(
        vocab_size=49152,
        hidden_size=1024,
        intermediate_size=3072,
        num_hidden_layers=28,
        num_attention_heads=16,
        num_key_value_heads=8,
        head_dim=128,
        max_position_embeddings=40960,
        rope_parameters={"rope_type": "default", "rope_theta": 1e6},
        tie_word_embeddings=True,
    )
    torch.manual_seed(0)
    with new_folder(target) as folder:
        transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
        copyfile(tokenizer_file(), folder / "tokenizer.json")

"""How many tokens a batch holds unless the user says."""

from typing import Any

import torch

_ON_A_CPU = 1280  # more multiply no faster
_ELSEWHERE = 4096
_LEAST, _MOST = 256, 65_536
_ROW_LENGTH = 512


def default_budget(model: Any, device: torch.device) -> int:
    """On CUDA, what fills half of the free memory. The engine halves a budget that proves too large."""
    if device.type != "cuda":
        return _ON_A_CPU if device.type == "cpu" else _ELSEWHERE
    free, _ = torch.cuda.mem_get_info(device)
    free += torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return min(max(free // 2 // bytes_for_a_token(model), _LEAST), _MOST)


def bytes_for_a_token(model: Any) -> int:
    """Roughly what a backward pass keeps, in a long row whose attention weights are kept too."""
    config, width = model.config.get_text_config(), model.get_input_embeddings().weight.shape[1]
    layers, heads = (
        getattr(config, f"num_{name}", None) or 12 for name in ("hidden_layers", "attention_heads")
    )
    in_a_layer = 20 * getattr(config, "hidden_size", width) + 2 * heads * _ROW_LENGTH
    return int(layers * in_a_layer * model.dtype.itemsize)

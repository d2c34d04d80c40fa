"""The choice of a device, and the default number of tokens in a batch on it."""

from typing import Any

import torch

from whyword.errors import InputError, first_line

_ON_A_CPU = 1280  # larger batches are no faster per token
_ELSEWHERE = 4096
_LEAST, _MOST = 256, 65_536
_ROW_LENGTH = 512


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def usable_device(device: str | torch.device | None) -> torch.device:
    """Returns the named device after trying it."""
    device = device or best_device()
    try:
        place = torch.zeros(1, device=device)
        place.item()
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        raise InputError(
            f"The device {device!r} cannot be used ({first_line(error):.120}). Try cpu, cuda or mps."
        ) from error
    return place.device


def default_budget(model: Any, device: torch.device) -> int:
    """Returns the tokens in a batch: on CUDA, as many as fill half of the free memory."""
    if device.type != "cuda":
        return _ON_A_CPU if device.type == "cpu" else _ELSEWHERE
    free, _ = torch.cuda.mem_get_info(device)
    free += torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return min(max(free // 2 // bytes_for_a_token(model), _LEAST), _MOST)


def bytes_for_a_token(model: Any) -> int:
    """Estimates the memory that a backward pass keeps for one token of a long row, with its attention."""
    config, width = model.config.get_text_config(), model.get_input_embeddings().weight.shape[1]
    layers, heads = (
        getattr(config, f"num_{name}", None) or 12 for name in ("hidden_layers", "attention_heads")
    )
    in_a_layer = 20 * getattr(config, "hidden_size", width) + 2 * heads * _ROW_LENGTH
    return int(layers * in_a_layer * model.dtype.itemsize)

"""Reads how a checkpoint of sentence-transformers turns its hidden states into one embedding."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers.normalizers import Lowercase, Sequence
from torch import Tensor, nn

from whyword.errors import InputError, first_line
from whyword.model.checkpoints import Source
from whyword.model.wrappers import Wrapped


def _weighted(hidden: Tensor, weights: Tensor, power: float = 1) -> Tensor:
    return ((weights / weights.sum(dim=1, keepdim=True) ** power)[:, None] @ hidden)[:, 0]


# From hidden states (rows, tokens, width) and a mask of ones and zeros, by the names in a Pooling config.
POOLINGS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cls": lambda hidden, mask: hidden[:, 0],
    "max": lambda hidden, mask: hidden.masked_fill(mask[..., None] == 0, -torch.inf).amax(dim=1),
    "mean": _weighted,
    "mean_sqrt_len_tokens": lambda hidden, mask: _weighted(hidden, mask, 0.5),
    "weightedmean": lambda hidden, mask: _weighted(hidden, mask * mask.cumsum(dim=1)),
    "lasttoken": lambda hidden, mask: hidden[torch.arange(len(mask)), mask.long().sum(dim=1) - 1],
}


class SentenceEncoder(Wrapped):
    """An encoder with the dense layers that follow its pooling."""

    def __init__(self, model: Any, layers: list[nn.Module]) -> None:
        super().__init__(model, model.get_input_embeddings())
        self.projection = nn.Sequential(*layers).to(model.device, model.dtype).eval()


def read_sentence_encoder(source: Source, model: Any, tokenizer: Any) -> tuple[Any, tuple[str, ...]]:
    """Returns the model with its dense layers, and its poolings. Also sets the tokenizer's limit."""
    try:
        general, own = (
            _settings(source, f"{n}.json") for n in ("config_sentence_transformers", "sentence_bert_config")
        )
        if (general.get("prompts") or {}).get(general.get("default_prompt_name")):
            raise ValueError("it puts a prompt before every text")
        tokenizer.model_max_length = own.get("max_seq_length") or tokenizer.model_max_length
        if own.get("do_lower_case"):
            backend = tokenizer.backend_tokenizer
            backend.normalizer = Sequence([Lowercase(), *filter(None, [backend.normalizer])])
        poolings, layers = tuple[str, ...](["mean"]), list[nn.Module]()
        _, *modules = _settings(source, "modules.json")
        for module in modules:
            kind, folder = module["type"].rpartition(".")[2], module["path"]
            if kind == "Pooling":
                poolings = _poolings(_settings(source, f"{folder}/config.json"))
            elif kind == "Dense":
                layers += _dense(source, folder)
            elif kind != "Normalize" or module is not modules[-1]:  # a cosine ignores the length
                raise ValueError(f"it has a module of the kind {kind}")
    except (AttributeError, KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot use the sentence-transformers files of {source.name!r} ({first_line(error):.200}). "
            "Check them, or pass a function that calls the model."
        ) from error
    return SentenceEncoder(model, layers), poolings


def _settings(source: Source, name: str) -> Any:
    path = source.file(name)
    return {} if path is None else json.loads(Path(path).read_bytes())


def _poolings(config: dict[str, Any]) -> tuple[str, ...]:
    """Reads either a list of names, or the older form with a flag for each."""
    flags = [
        name
        for name in POOLINGS
        if any(config.get(f"pooling_mode_{name}{s}") for s in ("", "_token", "_tokens"))
    ]
    named = config.get("pooling_mode") or flags
    names = (named,) if isinstance(named, str) else tuple(named)
    if not names or not set(names) <= set(POOLINGS):
        raise ValueError(f"its pooling is {named or 'missing'}")
    return names


def _dense(source: Source, folder: str) -> list[nn.Module]:
    config, weights = _settings(source, f"{folder}/config.json"), source.file(f"{folder}/model.safetensors")
    if config.get("use_residual") or weights is None:
        raise ValueError(f"{folder} has a residual connection or no model.safetensors")
    layer = nn.Linear(config["in_features"], config["out_features"], config["bias"])
    layer.load_state_dict({name.removeprefix("linear."): each for name, each in load_file(weights).items()})
    activation = getattr(
        nn.modules.activation, name := config["activation_function"].rpartition(".")[2], None
    )
    if activation is None and name != "Identity":
        raise ValueError(f"{folder} has the activation {name}")
    return [layer, (activation or nn.Identity)()]

"""The fast back end: the BERT family's forward pass with less work, on the stock model's own weights."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Self

import torch
from torch import Tensor, nn

from whyword.model.network.borrowing import swapped
from whyword.model.network.fast_layers import Layer, first_position
from whyword.model.network.kernels import Kernels, plain_feed_forward
from whyword.model.requests import Batch, Scope


@dataclass(frozen=True)
class _Architecture:
    """Where an architecture keeps its layers, and their parts in the order of `Layer`."""

    layers: str = "encoder.layer"
    parts: str = (
        "attention.self.query attention.self.key attention.self.value attention.output.dense "
        "intermediate.dense output.dense intermediate.intermediate_act_fn "
        "attention.output.LayerNorm output.LayerNorm"
    )
    head: Callable[[Any, Tensor], Tensor] = lambda model, pooled: model.classifier(pooled)


_ARCHITECTURES = {
    "BertForSequenceClassification": _Architecture(
        head=lambda model, pooled: model.classifier(model.bert.pooler(pooled))
    ),
    "DistilBertForSequenceClassification": _Architecture(
        layers="transformer.layer",
        parts="attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
        "ffn.lin1 ffn.lin2 ffn.activation sa_layer_norm output_layer_norm",
        head=lambda model, pooled: model.classifier(model.pre_classifier(pooled[:, 0]).relu()),
    ),
    "ElectraForSequenceClassification": _Architecture(),
    "RobertaForSequenceClassification": _Architecture(),
    "XLMRobertaForSequenceClassification": _Architecture(),
}


@dataclass(frozen=True)
class Fast:
    """The fast encoder. It copies no weight, so it follows a model that is trained further or moved."""

    model: Any
    architecture: _Architecture
    layers: list[Layer]
    modules: list[nn.Module]

    @classmethod
    def of(cls, model: Any) -> Self | None:
        """Returns None unless the model is an unmodified member of the BERT family."""
        architecture = _ARCHITECTURES.get(type(model).__name__)
        if architecture is None or not type(model).__module__.startswith("transformers."):
            return None
        try:
            parts = attrgetter(*architecture.parts.split())
            layers = [Layer(*parts(layer)) for layer in attrgetter(architecture.layers)(model.base_model)]
        except AttributeError:
            return None
        if not layers or any(type(part) is not nn.Linear for layer in layers for part in layer[:6]):
            return None
        return cls(model, architecture, layers, list(model.modules()))

    def applies(self) -> bool:
        """Returns False if the model has a replaced module, a hook of the user's, or half precision."""
        return (
            self.model.dtype in (torch.float32, torch.float64)
            and list(self.model.modules()) == self.modules
            and not any(map(_customised, self.modules))
        )

    def __call__(self, batch: Batch, scope: Scope | None = None, kernels: Kernels | None = None) -> Tensor:
        feed_forward = kernels.feed_forward if kernels and scope is None else plain_feed_forward
        base, heads = self.model.base_model, self.model.config.num_attention_heads
        types = {} if batch.types is None else {"token_type_ids": batch.types}
        with swapped(self.model, batch), scope(self.model) if scope else nullcontext():
            hidden = base.embeddings(input_ids=batch.ids, **types)  # (rows, tokens, width)
            if hasattr(base, "embeddings_project"):
                hidden = base.embeddings_project(hidden)
            pooled = first_position(
                self.layers, hidden, batch.mask, batch.log_gates, heads, scope is not None, feed_forward
            )
            # The clone is a last operation, by which a scope sees where the logits came from.
            return self.architecture.head(self.model, pooled).clone()


def _customised(module: nn.Module) -> bool:
    tables = (
        module._forward_hooks,
        module._forward_pre_hooks,
        module._backward_hooks,
        module._backward_pre_hooks,
    )
    # The hooks that transformers installs only record outputs.
    return "forward" in vars(module) or any(
        not getattr(hook, "__module__", "").startswith("transformers.")
        for table in tables
        for hook in table.values()
    )

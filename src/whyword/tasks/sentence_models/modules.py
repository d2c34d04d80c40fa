"""Gives the modules of a sentence-transformers model the form of a transformers model."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from whyword.model.head import Kind
from whyword.model.network.borrowing import precise, text_embeddings
from whyword.model.network.wrappers import Wrapped
from whyword.tasks.sentence_models.tokens import Role


def with_tokenizer(library: Any, tokenizer: Any) -> Any:
    """Returns a view of the model that shares its weights, but has whyword's tokenizer and keeps padding."""
    view, first = copy.copy(library), copy.copy(library[0])
    first.processor, first.unpad_inputs = tokenizer, False
    view._modules = dict(library._modules) | {next(iter(library._modules)): first}
    return view


class Modules(Wrapped):
    """Runs the first module once, on rows of every role, and the later ones once for each role."""

    wrapped: Any

    def __init__(self, library: Any, roles: Sequence[Role]) -> None:
        first, *_ = library
        super().__init__(library, text_embeddings(first.model))
        self.roles = roles
        # The module calls its model's `forward` directly, past any hook.
        if first.module_output_name == "token_embeddings":
            vars(self)["base_model"] = first

    def embeddings(self, inputs: dict[str, Any], is_document: Tensor) -> Tensor:
        """Returns each row's embedding, as a query's or else as a document's."""
        features = self._first(inputs)
        query, document = (
            self._later(features, role)["sentence_embedding"][:, : self.wrapped.truncate_dim]
            for role in self.roles
        )
        return torch.where(is_document[:, None], document, query)

    def forward(self, **inputs: Tensor) -> Tensor:
        """Returns a CrossEncoder's logits, or its scores if its activation gives no probabilities."""
        scores = precise(self._later(self._first(inputs), self.roles[0])["scores"])
        return self.wrapped.activation_fn(scores) if kind_of(self.wrapped) == "regression" else scores

    def _first(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return dict(self.wrapped[0](self.roles[0].features | inputs))

    def _later(self, features: dict[str, Any], role: Role) -> dict[str, Any]:
        later = copy.copy(self.wrapped)
        later._modules = dict(list(self.wrapped._modules.items())[1:])
        shared = {key: value for key, value in features.items() if key not in self.roles[0].features}
        keywords = {key: value for key, value in role.keywords.items() if key != "prompt"}
        return dict(later.forward(shared | role.features, **keywords))


def kind_of(cross_encoder: Any) -> Kind:
    """Says what a CrossEncoder's outputs mean. Raw logits are shown with their usual probabilities."""
    activation, is_single = type(cross_encoder.activation_fn), cross_encoder.num_labels == 1
    if activation is nn.Sigmoid or (activation is nn.Identity and is_single):
        return "sigmoid"
    return "softmax" if activation in (nn.Softmax, nn.Identity) and not is_single else "regression"

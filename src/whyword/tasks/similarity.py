"""Sentence similarity: how alike the embeddings of two texts are."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.encoding import Tokenized
from whyword.model.head import Head
from whyword.model.network.borrowing import precise
from whyword.model.network.gating import pooling_gated
from whyword.model.network.owner import logits_for
from whyword.model.network.stock import owners_inputs
from whyword.model.network.wrappers import called
from whyword.model.requests import Batch
from whyword.model.task import Owner, Results, Task
from whyword.model.tokens import Long, Reading, Token


class Similarity(Task):
    """Each text is a row, whose outputs are its embedding. For a bare encoder, that is its mean state."""

    name = "sentence-similarity"
    model_kind = "sentence encoder"
    samples = Example.of(["It is a good day.", "Is it?"]), Example.of(["Too bad.", "Is it?"])
    pools = True
    head: Head = Head(("similarity",), "regression")
    measure = "cosine"

    @classmethod
    def auto_class(cls, config: Any) -> str:
        return "AutoModelForTextEncoding" if config.is_encoder_decoder else "AutoModel"

    def beside_owner(self, owner: Owner) -> Iterator[Results]:
        ours = logits_for(self, self.samples[0])
        inputs = (owners_inputs(self.model, self.encoder, text) for text in self.samples[0].texts)
        left, right = (precise(called(owner.model, each)[0]).mean(dim=1) for each in inputs)
        yield Results("a cosine", ours, torch.cosine_similarity(left, right), "its forward pass")

    def tokenized(self, example: Example, texts: list[str], long: Long) -> Tokenized:
        (first, ours), (second, theirs) = (
            self._read(text, segment, long) for segment, text in enumerate(two_texts(texts))
        )
        rows = [*ours.rows, *(row + len(first) for row in theirs.rows)]

        def similarity(outputs: Tensor) -> Tensor:
            return self._mean_similarity(*outputs.tensor_split([len(ours.rows)], dim=-2))[..., None]

        reading, subject = Reading(rows, [*ours.warnings, *theirs.warnings]), measure_key(self.measure)
        return Tokenized(first + second, reading, self.head, subject, similarity)

    def forward(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        with pooling_gated(self.model, batch, self.reads_one_token):
            embedding = precise(self._embedding(inputs, batch))
        if self.measure != "cosine":
            return embedding
        return embedding * embedding.square().sum(dim=-1, keepdim=True).rsqrt()

    def _read(self, text: str, segment: int, long: Long) -> tuple[list[Token], Reading]:
        tokens = self.encoder.tokenize([text], [segment])
        return tokens, self.encoder.read(tokens, long)

    def _embedding(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        hidden = precise(called(self.model, inputs)[0])
        mask = inputs["attention_mask"].to(hidden)
        means: Tensor = (mask / mask.sum(dim=1, keepdim=True))[:, None] @ hidden
        return means[:, 0]

    def _mean_similarity(self, left: Tensor, right: Tensor) -> Tensor:
        """Returns the mean similarity over all pairs of two texts' embeddings, each (..., windows, width)."""
        return (left.mean(dim=-2) * right.mean(dim=-2)).sum(dim=-1)


def two_texts(texts: list[str]) -> list[str]:
    if len(texts) < 2 or not texts[1].strip():
        raise InputError("This model compares two texts. Give the second as text_pair, or --pair.")
    return texts


def measure_key(measure: str) -> dict[str, str]:
    """Returns the record's key for a measure of similarity other than the cosine."""
    return {} if measure == "cosine" else {"similarity": measure}

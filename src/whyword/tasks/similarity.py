"""Sentence similarity: the cosine of two texts' embeddings."""

from typing import Any

import torch
from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.borrowing import precise
from whyword.model.encoding import Encoded
from whyword.model.gating import pooling_gated
from whyword.model.head import Head
from whyword.model.requests import Batch
from whyword.model.sentence_encoders import POOLINGS, SentenceEncoder
from whyword.model.task import Task
from whyword.model.tokens import Long, Reading, checked_texts
from whyword.model.wrappers import called
from whyword.text.units import UnitKind


class Similarity(Task):
    """Each text is a row, whose outputs are its embedding at length 1. Their dot product is the cosine."""

    name = "sentence-similarity"
    model_kind = "sentence encoder"
    takes = frozenset({"pooling"})
    samples = Example("It is a good day.", text_pair="Is it?"), Example("Too bad.", text_pair="Is it?")
    head: Head = Head(("similarity",), "regression")

    @classmethod
    def auto_class(cls, config: Any) -> str:
        return "AutoModelForTextEncoding" if config.is_encoder_decoder else "AutoModel"

    def encode(self, example: Example, unit: UnitKind, long: Long) -> Encoded:
        if len(texts := checked_texts(example.text, example.text_pair)) < 2 or not texts[1].strip():
            raise InputError(
                "A sentence encoder compares two texts. Give the second as text_pair, or --pair."
            )
        first, second = (self.encoder.tokenize([text], [segment]) for segment, text in enumerate(texts))
        ours, theirs = (self.encoder.read(tokens, long) for tokens in (first, second))
        rows = [*ours.rows, *(row + len(first) for row in theirs.rows)]

        def cosine(outputs: Tensor) -> Tensor:
            """With windows, returns the mean cosine over all pairs of them."""
            left, right = outputs.tensor_split([len(ours.rows)], dim=-2)
            return (left.mean(dim=-2) * right.mean(dim=-2)).sum(dim=-1, keepdim=True)

        reading = Reading(rows, [*ours.warnings, *theirs.warnings])
        return Encoded.of(self.encoder, example, first + second, reading, unit, self.head, combine=cosine)

    def forward(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        with pooling_gated(self.model, batch):
            hidden = called(self.model, inputs)[0]
        mask = inputs["attention_mask"].to(hidden)
        pooled = torch.cat(
            [POOLINGS[name](hidden, mask) for name in self.options.pooling or ["mean"]], dim=-1
        )
        embedding = precise(
            self.model.projection(pooled) if isinstance(self.model, SentenceEncoder) else pooled
        )
        return embedding * embedding.square().sum(dim=-1, keepdim=True).rsqrt()

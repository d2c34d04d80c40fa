"""Text classification: one logit for each label of the model's config."""

from typing import Any

from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.checkpoints import refuse_encoder_decoder
from whyword.model.encoding import Encoded, Encoder, Long
from whyword.model.head import Head
from whyword.model.task import Task
from whyword.text.units import UnitKind


class TextClassification(Task):
    auto_class = "AutoModelForSequenceClassification"
    class_endings = ("ForSequenceClassification",)
    model_kind = "sequence classifier"
    head: Head

    def __init__(self, model: Any, encoder: Encoder) -> None:
        super().__init__(model, encoder)
        self.head = Head.of(model.config)

    @classmethod
    def check_config(cls, config: Any) -> None:
        refuse_encoder_decoder(config)

    def encode(self, example: Example, unit: UnitKind, long: Long) -> Encoded:
        return self.encoder(example, unit, long, self.head)

    def forward(self, inputs: dict[str, Tensor], marks: Tensor | None) -> Tensor:
        logits: Tensor = self.model(**inputs, return_dict=True).logits
        if logits.shape[1:] != (len(self.head.labels),):
            raise InputError(
                f"{type(self.model).__name__} gives {logits[0].numel()} outputs but its config names "
                f"{len(self.head.labels)}. Correct id2label."
            )
        return logits

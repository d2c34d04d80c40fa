"""Text classification: one logit for each label of the model's config, or for each of `classes`."""

from collections import Counter
from dataclasses import replace
from typing import Any

from torch import Tensor

from whyword import defaults
from whyword.data.example import Example
from whyword.errors import InputError, first_line
from whyword.model.encoding import Encoded
from whyword.model.gating import pooling_gated
from whyword.model.head import Head
from whyword.model.requests import Batch
from whyword.model.task import Options, Task
from whyword.model.tokens import Encoder, Long, checked_texts
from whyword.model.wrappers import called, logits_of
from whyword.text.units import UnitKind


class TextClassification(Task):
    name = defaults.TASK
    model_kind = "sequence classifier"
    takes = frozenset({"classes", "kind", "truncation"})
    uses_onednn = False
    head: Head

    def __init__(self, model: Any, encoder: Encoder, options: Options) -> None:
        super().__init__(model, encoder, options)
        self.head = Head.of(model.config, options.classes)
        if options.kind == "softmax" and len(self.head.labels) == 1:
            raise InputError("The softmax of a single output is always 1. Drop function_to_apply.")
        self.head = replace(self.head, kind=options.kind or self.head.kind)
        # An encoder-decoder refuses a batch whose rows differ in their number of end tokens.
        has_two_stacks = getattr(model.config, "is_encoder_decoder", False)
        if encoder.takes_pairs and not has_two_stacks and options.truncation is None:
            self.samples = replace(self.samples[0], text_pair="No, it is not."), self.samples[1]

    @classmethod
    def auto_class(cls, config: Any) -> str:
        return "AutoModelForSequenceClassification"

    def encode(self, example: Example, unit: UnitKind, long: Long) -> Encoded:
        texts = checked_texts(example.text, example.text_pair)
        tokens, limit, kept = self.encoder.tokenize(texts), self.encoder.max_tokens, None
        if long == "truncate" and len(texts) > 1 and limit is not None and len(tokens) > limit:
            try:  # the tokenizer decides how much each text of a pair loses
                cut = self.encoder.raw(*texts, truncation=self.options.truncation or True, max_length=limit)
            except Exception as error:  # the tokenizers library raises a bare Exception
                raise InputError(
                    f"The pair cannot be truncated ({first_line(error)}). Shorten it."
                ) from error
            kept = Counter(segment for segment in cut.sequence_ids() if segment is not None)
        return Encoded.of(
            self.encoder, example, tokens, self.encoder.read(tokens, long, kept), unit, self.head
        )

    def forward(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        logits = pooled_logits(self.model, inputs, batch)
        if logits.shape[1:] != (len(self.head.labels),):
            raise InputError(
                f"The model gives {logits[0].numel()} outputs, but there are {len(self.head.labels)} names "
                f"for them. Correct {'classes' if self.options.classes else 'id2label in its config'}."
            )
        return logits


def pooled_logits(model: Any, inputs: dict[str, Any], batch: Batch) -> Tensor:
    """Returns a sequence classifier's logits, (rows, outputs)."""
    with pooling_gated(model, batch):
        logits = logits_of(called(model, inputs))
    return logits[:, None] if logits.ndim == 1 else logits

"""Text classification: one logit for each label of the model's config, or for each of `classes`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError, first_line
from whyword.model.encoding import Tokenized
from whyword.model.head import Head
from whyword.model.network.gating import pooling_gated
from whyword.model.network.owner import logits_for, probabilities_compared
from whyword.model.network.stock import owners_inputs
from whyword.model.network.wrappers import Wrapped, called, logits_of
from whyword.model.requests import Batch
from whyword.model.task import Options, Owner, Results, Task
from whyword.model.tokens import Encoder, Long
from whyword.tasks.pipelines import pipeline_for
from whyword.text.segments import NAMES
from whyword.traits import CLASSIFICATION


class TextClassification(Task):
    name = CLASSIFICATION.name
    model_kind = "sequence classifier"
    head_class = "ForSequenceClassification"
    takes = frozenset({"classes", "problem_type", "kind", "truncation"})
    pools = True
    head: Head

    def __init__(self, model: Any, encoder: Encoder, options: Options) -> None:
        super().__init__(model, encoder, options)
        self.head = Head.of(model.config, options.classes, options.problem_type)
        if options.kind == "softmax" and len(self.head.labels) == 1:
            raise InputError("The softmax of a single output is always 1. Drop function_to_apply.")
        self.head = replace(self.head, kind=options.kind or self.head.kind)
        # An encoder-decoder refuses a batch whose rows differ in their number of end tokens.
        has_two_stacks = getattr(model.config, "is_encoder_decoder", False)
        if encoder.takes_pairs and not has_two_stacks and options.truncation is None:
            self.samples = Example.of([self.samples[0].text, "No, it is not."]), self.samples[1]

    def _output_names(self) -> tuple[str, ...]:
        config = getattr(getattr(self.model, "wrapped", self.model), "config", None)
        return tuple(str(label) for _, label in sorted((getattr(config, "id2label", None) or {}).items()))

    def identity(self) -> list[object]:
        return [self.reads_one_token] if isinstance(self.model, Wrapped) else []

    def beside_owner(self, owner: Owner) -> Iterator[Results]:
        example = self.samples[0]
        logits, texts = logits_for(self, example), example.texts
        if (pipeline := pipeline_for(self, owner, "TextClassificationPipeline")) is None:
            output = called(owner.model, owners_inputs(self.model, self.encoder, *texts))
            yield Results("a logit", logits, logits_of(output), "its forward pass")
            return
        named: dict[str, Any] = {"function_to_apply": self.head.kind.replace("regression", "none")}
        settings = named if self.options.problem_type else {}  # the user has overruled the config
        if self.encode(example, "token", "truncate").truncated:
            settings |= {"truncation": self.options.truncation or True, "max_length": self.encoder.max_tokens}
        asked = dict(zip(NAMES, texts, strict=False))
        scores = {each["label"]: each["score"] for each in pipeline(asked, top_k=None, **settings)}
        theirs = [scores[label] for _, label in sorted(self.model.config.id2label.items())]
        yield probabilities_compared(self.head, logits, theirs, "the pipeline")

    def tokenized(self, example: Example, texts: list[str], long: Long) -> Tokenized:
        tokens, limit, kept = self.encoder.tokenize(texts), self.encoder.max_tokens, None
        if long == "truncate" and len(texts) > 1 and limit is not None and len(tokens) > limit:
            try:  # the tokenizer decides how much each text of a pair loses
                cut = self.encoder.raw(*texts, truncation=self.options.truncation or True, max_length=limit)
            except Exception as error:  # the tokenizers library raises a bare Exception
                raise InputError(
                    f"The pair cannot be truncated ({first_line(error)}). Shorten it."
                ) from error
            kept = Counter(segment for segment in cut.sequence_ids() if segment is not None)
        return Tokenized(tokens, self.encoder.read(tokens, long, kept), self.head)

    def forward(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        logits = pooled_logits(self, inputs, batch)
        if logits.shape[1:] != (len(self.head.labels),):
            raise InputError(
                f"The model gives {logits[0].numel()} outputs, but there are {len(self.head.labels)} names "
                f"for them. Correct {'classes' if self.options.classes else 'id2label in its config'}."
            )
        return logits


def pooled_logits(task: Task, inputs: dict[str, Any], batch: Batch) -> Tensor:
    """Returns a sequence classifier's logits, (rows, outputs)."""
    with pooling_gated(task.model, batch, task.reads_one_token):
        logits = logits_of(called(task.model, inputs))
    return logits[:, None] if logits.ndim == 1 else logits

"""Zero-shot classification: a model of entailment judges one hypothesis for each class."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.encoding import Tokenized
from whyword.model.head import Head
from whyword.model.network.owner import logits_for, probabilities_compared
from whyword.model.network.stock import owners_inputs
from whyword.model.network.wrappers import called, logits_of
from whyword.model.requests import Batch
from whyword.model.task import Options, Owner, Results, Task
from whyword.model.tokens import Encoder, Long
from whyword.tasks.class_rows import class_rows
from whyword.tasks.classification import pooled_logits
from whyword.tasks.pipelines import pipeline_for

_PROMPT = "This example is {label}."


class ZeroShot(Task):
    """Computes its logits as the pipeline of transformers does."""

    name = "zero-shot-classification"
    model_kind = "zero-shot classifier"
    head_class = "ForSequenceClassification"
    takes = frozenset({"classes", "prompt", "kind"})
    most_segments = 1
    pools = True
    head: Head

    def __init__(self, model: Any, encoder: Encoder, options: Options) -> None:
        super().__init__(model, encoder, options)
        if not options.classes:
            raise InputError("A zero-shot classifier needs its classes. Give classes=[...], or --class NAME.")
        prompt = _PROMPT if options.prompt is None else options.prompt
        placeholder = "{label}" if "{label}" in prompt else "{}"
        if placeholder not in prompt or "{text}" in prompt:
            raise InputError(f"A zero-shot prompt has {{label}} and no {{text}}. Write it like {_PROMPT!r}.")
        self._hypotheses = [prompt.replace(placeholder, label) for label in options.classes]
        if (entailment := entailment_index(model.config)) is None:
            raise InputError(
                f"A zero-shot classifier needs a label called entailment, and this model's are "
                f"{list(Head.of(model.config).labels)!r:.200}. Use a model of entailment, or correct "
                "id2label."
            )
        self._entailment, self._contradiction = entailment, -1 if entailment == 0 else 0
        self.head = Head(
            options.classes, options.kind or ("softmax" if len(options.classes) > 1 else "sigmoid")
        )

    def beside_owner(self, owner: Owner) -> Iterator[Results]:
        """Each class costs a pass, so only the first two are compared."""
        few = ZeroShot(self.model, self.encoder, replace(self.options, classes=self.head.labels[:2]))
        logits, text = logits_for(few, self.samples[0]), self.samples[0].text
        if (pipeline := pipeline_for(self, owner, "ZeroShotClassificationPipeline")) is None:
            output = called(owner.model, owners_inputs(self.model, self.encoder, text, self._hypotheses[0]))
            yield Results("a logit", logits[0], self._logit(logits_of(output)), "its forward pass")
            return
        found = pipeline(text, candidate_labels=few._hypotheses, hypothesis_template="{}")
        theirs = [found["scores"][found["labels"].index(each)] for each in few._hypotheses]
        yield probabilities_compared(few.head, logits, theirs, "the pipeline")

    def tokenized(self, example: Example, texts: list[str], long: Long) -> Tokenized:
        shared, endings = [], []
        for hypothesis in self._hypotheses:
            tokens = self.encoder.tokenize([texts[0], hypothesis])
            end = max(
                (i + 1 for i, token in enumerate(tokens) if token.span and not token.span.segment), default=0
            )
            shared = tokens[:end]
            endings.append([token._replace(span=None) for token in tokens[end:]])
        return class_rows(self.encoder, shared, endings, self.head, long, self._logit)

    def forward(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        return pooled_logits(self, inputs, batch)

    def _logit(self, outputs: Tensor) -> Tensor:
        """Classes compete by their entailment. One that is judged by itself competes with contradiction."""
        entailment = outputs[..., self._entailment]
        return entailment if self.head.kind == "softmax" else entailment - outputs[..., self._contradiction]


def entailment_index(config: Any) -> int | None:
    labels = (getattr(config, "id2label", None) or {}).items()
    return next((int(index) for index, label in labels if str(label).lower().startswith("entail")), None)

"""A model as the audit's checks see it: texts go in, and predictions or explanations come out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from whyword import defaults
from whyword.attribution.explainer import Explainer
from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.diagnosis import jobs
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.jobs import Question, Result
from whyword.diagnosis.predictions import Predictions
from whyword.errors import InputError
from whyword.model.classifier import Classifier
from whyword.model.head import Head
from whyword.records.audit_parts import Explained

Texts = tuple[str, str | None]  # a text and its pair
Read = Sequence[Sequence[int]]  # for each of the two, the (start, end) of the part that the model reads


def deciding_head(classifier: Classifier) -> Head:
    """Returns the model's head. Raises InputError unless the model chooses labels for a whole text."""
    head, task = classifier.head, classifier.task
    if task.name == "text-generation":
        remedy = "Make it a classifier with --prompt and --class (prompt= and classes= in Python)."
    elif task.name not in (defaults.TASK, "zero-shot-classification") or head is None or not head.decides:
        remedy = "Wrap it in a function that returns a probability for each of two or more classes."
    else:
        return head
    raise InputError(
        f"An audit needs a model that chooses among labels for a whole text, and {classifier.name} does not. "
        f"{remedy}"
    )


@dataclass
class Model:
    """Labels are numbered as the first model has them. `outputs` gives this model's output for each."""

    calls: Calls
    outputs: Sequence[int]
    tally: Tally
    is_second: bool = False
    multi_label: bool | None = None  # the first predictions settle it
    read: dict[Texts, Read] = field(default_factory=dict)  # of the data's texts that were truncated

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.calls.classifier, self.calls.settings)

    @property
    def name(self) -> str:
        return self.calls.classifier.name

    def predict_data(self, examples: Sequence[Example]) -> Predictions:
        """Predicts the data's own texts. Raises InputError if the model answers none of them."""
        predictions, results = self._predict("Predicting", [(e.text, e.text_pair) for e in examples])
        subject = "The second model" if self.is_second else "The model"
        if not predictions.answered.any():
            raise InputError(f"{subject} failed on every row. Row {examples[0].id!r}: {results[0]['error']}")
        for example, result in zip(examples, results, strict=True):
            if result.get("read"):
                self.read[example.text, example.text_pair] = result["read"]
            for message in result.get("warnings", ()):
                self.tally.warn(f"{subject} warned", f"Row {example.id!r}: {message}")
            if "error" in result and self.is_second:
                self.tally.warn("Not compared", f"Row {example.id!r}: {result['error']}")
            elif "error" in result:
                self.tally.skip("unusable_text", f"Row {example.id!r}: {result['error']}")
        return predictions

    def parts_read(self, texts: Texts) -> Read:
        return self.read.get(texts) or [(0, len(text or "")) for text in texts]

    def predict_each(self, stage: str, groups: Sequence[Sequence[Texts]]) -> list[Predictions]:
        """Predicts several groups of edited texts in shared batches."""
        predictions = self.predict(stage, [texts for group in groups for texts in group])
        return [predictions[start:end] for start, end in pairwise(np.cumsum([0, *map(len, groups)]))]

    def predict(self, stage: str, texts: Sequence[Texts]) -> Predictions:
        """Predicts edited texts. A text on which the model fails is counted in a warning."""
        predictions, results = self._predict(stage, texts)
        for result in results:
            if "error" in result:
                self.tally.warn("An edited text was left out", result["error"])
        return predictions

    def explain(
        self, labels: Sequence[str], subjects: Sequence[tuple[Texts, int, int | None]]
    ) -> list[Explained | None]:
        """Explains each text's first label against its second, or alone if there is no second."""
        questions = [
            Question(*texts, self.outputs[target], None if against is None else self.outputs[against])
            for texts, target, against in subjects
        ]
        found: list[Explained | None] = []
        for (_, target, against), result in zip(
            subjects, self._run("Explaining", jobs.explain, questions), strict=True
        ):
            if "error" in result:
                self.tally.warn("An example was not explained", result["error"])
                found.append(None)
            else:
                other = None if against is None else labels[against]
                found.append({"target": labels[target], "against": other, "units": result["value"]})
        return found

    def _predict(self, stage: str, texts: Sequence[Texts]) -> tuple[Predictions, list[Result]]:
        results = self._run(stage, jobs.predict, [Question(*each) for each in texts])
        failed = [np.nan] * len(self.outputs)
        logits = np.array([result.get("value", failed) for result in results]).reshape(-1, len(failed))
        head = deciding_head(self.calls.classifier)
        predictions = Predictions.of(logits[:, self.outputs], head, self.multi_label)
        self.multi_label = predictions.multi_label
        return predictions, results

    def _run(self, stage: str, job: jobs.Job, questions: Sequence[Question]) -> list[Result]:
        return self.calls.run(f"{stage} (second model)" if self.is_second else stage, job, questions)

"""A model as the audit's checks see it: texts go in, and predictions or explanations come out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from whyword.attribution.explainer import Explainer
from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.diagnosis import jobs
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.jobs import Job, Question, Result
from whyword.diagnosis.predictions import Predictions, Trial
from whyword.errors import InputError
from whyword.text.segments import Texts

Read = Sequence[Sequence[int]]  # for each segment, the (start, end) of the part that the model reads


class AuditedModel:
    """Labels are numbered as the first model has them. `outputs` gives this model's output for each."""

    def __init__(self, calls: Calls, outputs: Sequence[int], tally: Tally, is_second: bool = False) -> None:
        self.calls, self.outputs, self._tally, self.is_second = calls, outputs, tally, is_second
        self.classifier, self.explainer = calls.classifier, Explainer(calls.classifier, calls.settings)
        self._head = calls.head
        self.truncated: dict[Texts, Read] = {}  # among the data's texts

    def predict_data(self, examples: Sequence[Example]) -> Predictions:
        """Predicts the data's own texts. Raises InputError if the model answers none of them."""
        results = self._run("Predicting", jobs.predict, [Question(example.texts) for example in examples])
        subject = "The second model" if self.is_second else "The model"
        if all("error" in result for result in results):
            raise InputError(f"{subject} failed on every row. Row {examples[0].id!r}: {results[0]['error']}")
        for example, result in zip(examples, results, strict=True):
            if result.get("read"):
                self.truncated[example.texts] = result["read"]
            for message in result.get("warnings", ()):
                self._tally.warn(f"{subject} warned", f"Row {example.id!r}: {message}")
            if "error" in result and self.is_second:
                self._tally.warn("Not compared", f"Row {example.id!r}: {result['error']}")
            elif "error" in result:
                self._tally.skip("unusable_text", f"Row {example.id!r}: {result['error']}")
        predictions = self._predictions(results)
        # The data's texts settle whether the labels exclude each other, whatever edited texts give later.
        self._head = replace(self._head, exclusive=not predictions.multi_label)
        return predictions

    def parts_read(self, texts: Texts) -> Read:
        return self.truncated.get(texts) or [(0, len(text)) for text in texts]

    def try_edits(self, stage: str, plans: Sequence[Mapping[int, Texts]]) -> list[Trial]:
        """Predicts several sets of edited texts, each by its row, in shared batches."""
        edited = [texts for plan in plans for texts in plan.values()]
        results = self._run(stage, jobs.predict, list(map(Question, edited)), "An edited text was left out")
        after = self._predictions(results)
        return [
            Trial(np.fromiter(plan, np.intp), edited[start:end], after[start:end])
            for plan, (start, end) in zip(plans, pairwise(np.cumsum([0, *map(len, plans)])), strict=True)
        ]

    def explain(self, questions: Sequence[Question]) -> list[Result]:
        """Explains each text's target against its other label, or alone if there is no other."""
        renumbered = [
            Question(texts, *(None if label is None else self.outputs[label] for label in labels))
            for texts, *labels in questions
        ]
        return self._run("Explaining", jobs.explain, renumbered, "An example was not explained")

    def _predictions(self, results: Sequence[Result]) -> Predictions:
        failed = [np.nan] * len(self.outputs)
        logits = np.array([result.get("value", failed) for result in results]).reshape(-1, len(failed))
        return Predictions.of(logits[:, self.outputs], self._head)

    def _run(
        self, stage: str, job: Job[Question], questions: Sequence[Question], warning: str = ""
    ) -> list[Result]:
        """Counts each text on which the model fails under the `warning`, if there is one."""
        results = self.calls.run(f"{stage} (second model)" if self.is_second else stage, job, questions)
        for result in results:
            if warning and "error" in result:
                self._tally.warn(warning, result["error"])
        return results

"""Runs a plan on a data set, and gathers the results in a Comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from whyword import defaults
from whyword.attribution.blocks import require_reader_of_lists
from whyword.attribution.compatibility import incompatibility, refusal
from whyword.attribution.explainer import Explainer
from whyword.attribution.settings import Settings
from whyword.attribution.tally import Tally
from whyword.data import shortcuts
from whyword.data.example import Dataset
from whyword.errors import InputError
from whyword.evaluation import details
from whyword.evaluation.evaluator import Evaluated, Evaluator
from whyword.evaluation.groups import groups
from whyword.evaluation.plan import Plan, counterparts
from whyword.evaluation.protocols import PROTOCOLS
from whyword.evaluation.saved_methods import key_of, saved_methods
from whyword.evaluation.score_table import ScoreTable, numbered_texts
from whyword.evaluation.selection import Instance, Selector
from whyword.evaluation.verdict import RANDOM, unmeasured
from whyword.methods import resolve
from whyword.metrics import spec_of
from whyword.metrics.base import Metric
from whyword.metrics.case import Case
from whyword.model.classifier import Classifier
from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.records.method_specs import name_of

_UNMEASURED = {
    "faithfulness": "Not measured. Name a metric of faithfulness, such as comprehensiveness.",
    "ground_truth": "Not measured. It takes rationales, word values or keywords, and a metric for them.",
}


class ComparisonRun:
    """Making one selects the instances. Once each has its result, `comparison` gathers them."""

    def __init__(
        self, classifier: Classifier, data: Dataset, plan: Plan, records: Sequence[Explanation] | None
    ) -> None:
        if data.examples and all(example.is_list for example in data.examples):
            require_reader_of_lists(classifier, data.name)
        self._data, self._plan = data, plan
        as_thesis = PROTOCOLS[plan.protocol].as_thesis
        self._tally = tally = Tally.of(data)
        live = _live_methods(classifier, plan, records is not None, tally)
        saved = {
            f"{each.spec} (saved)" if each.spec in live else each.spec: each
            for each in ([] if records is None else saved_methods(records, classifier, tally))
        }
        metrics = plan.metrics_for(classifier, data.examples)

        def reason_to_skip(case: Case) -> str | None:
            if not any(metric.applies(case) for metric in metrics.values()):
                return "wrong_prediction" if case.label is None else "no_metric_applies"
            is_saved = all(key_of(case) in each.records for each in saved.values())
            return None if is_saved else "no_saved_explanation"

        selector = Selector(classifier, plan.settings, as_thesis, tally, plan.min_words, reason_to_skip)
        self.instances = selector.select(data.examples, plan.labels, plan.limit)
        self._shown = _applicable(metrics, self.instances, plan.metrics is not None, tally)
        judged = self._shown | (counterparts(self._shown) if "tokens" in classifier.offers else {})
        self.evaluator = Evaluator(classifier, live, saved, judged, as_thesis)
        self.results: dict[Instance, Evaluated] = {}

    def groups_left(self) -> list[list[Instance]]:
        left = [instance for instance in self.instances if instance not in self.results]
        return groups(left, len(self.results), self.evaluator)

    def comparison(self) -> Comparison:
        """Returns the comparison. An instance on which any method or metric failed is left out for all."""
        data, plan, shown, evaluator = self._data, self._plan, self._shown, self.evaluator
        saved, judged, seed, tally = evaluator.saved, evaluator.metrics, plan.settings.seed, self._tally
        for result in (self.results[instance] for instance in self.instances):
            for subject, message in result.warnings:
                tally.warn(subject, message)
            if result.failure:
                tally.skip(*result.failure)
        results = {each: self.results[each] for each in self.instances if not self.results[each].failure}
        if not results:
            raise _nothing_left(tally)
        if saved and any(metric.variation for metric in shown.values()):
            tally.notes.append("Saved explanations cannot be run again, so they have no sanity metrics.")
        _note_wrong_predictions(list(results), shown, bool(data.examples[0].planted), tally)

        names = list(evaluator.specs)
        table = _table(results, names, judged, seed)
        cost = {
            name: details.cost(results.values(), name, spec, name in saved)
            for name, spec in evaluator.specs.items()
        }
        passes = {n: None if c["forward"] is None else c["forward"] + c["backward"] for n, c in cost.items()}
        return Comparison(
            model=evaluator.classifier.name,
            data=data.name,
            protocol=plan.protocol,
            seed=seed,
            examples=len(results),
            skipped=dict(tally.skipped),
            rows=sorted(table.rows(shown), key=lambda row: names.index(row["method"])),
            cost=cost,
            verdict={
                kind: table.verdict(kind, passes) or unmeasured(why) for kind, why in _UNMEASURED.items()
            },
            metrics={
                name: {
                    "spec": spec_of(metric),
                    "kind": metric.kind,
                    "higher_is_better": metric.higher_is_better,
                }
                for name, metric in judged.items()
            },
            warnings=tally.warnings(),
            curves=details.curves(results.values(), names, evaluator.traced),
            details=[details.example(evaluator.classifier, *pair, names) for pair in results.items()],
        )


def _table(
    results: Mapping[Instance, Evaluated], methods: list[str], metrics: Mapping[str, Metric], seed: int
) -> ScoreTable:
    values = {
        metric: {
            method: np.array([result.values[method].get(metric, np.nan) for result in results.values()])
            for method in methods
            if any(metric in result.values[method] for result in results.values())
        }
        for metric in metrics
    }
    documents = numbered_texts([instance.choice for instance in results])
    return ScoreTable(metrics, values, documents, np.zeros_like(documents), seed)


def _live_methods(classifier: Classifier, plan: Plan, has_saved: bool, tally: Tally) -> dict[str, Settings]:
    """Returns the methods to run. One of the protocol's that cannot serve the model is left out."""
    live = dict(plan.methods or {})
    protocol, chooses = PROTOCOLS[plan.protocol], plan.methods is None and not has_saved
    if chooses and not protocol.as_thesis:  # the method that `explain` runs on this model when none is named
        default = replace(plan.settings_for(defaults.METHOD), is_default=True)
        live[name_of(Explainer(classifier, default).spec)] = default
    left_out = []
    for spec in protocol.methods_for(classifier) if chooses else ():
        if (why := incompatibility(classifier, method := resolve(spec))) is None:
            live[spec] = plan.settings_for(spec)
        elif "tokens" in classifier.offers:
            left_out.append(f"Left out: {refusal(classifier, method, why)}")
    tally.notes += dict.fromkeys(left_out)
    return live | {RANDOM: plan.settings}


def _applicable(
    metrics: Mapping[str, Metric], instances: Sequence[Instance], asked: bool, tally: Tally
) -> dict[str, Metric]:
    """Returns the metrics that fit some instance. One that fits none is an error if the user named it."""
    if not instances and not (asked and "no_metric_applies" in tally.skipped):
        raise _nothing_left(tally)
    fitting = {name: m for name, m in metrics.items() if any(m.applies(i.case) for i in instances)}
    for name in [name for name in metrics if name not in fitting]:
        message = f"{name} fits none of the examples: it needs {metrics[name].needs}"
        if metrics[name].kind == "ground_truth":
            message += ", and a correct prediction"
        if asked:
            raise InputError(f"{message}. Choose another metric, or other data.")
        tally.notes.append(f"Left out: {message}.")
    return fitting


def _note_wrong_predictions(
    instances: Sequence[Instance], metrics: Mapping[str, Metric], has_shortcut: bool, tally: Tally
) -> None:
    wrong = sum(instance.case.label is None for instance in instances)
    if wrong and any(metric.kind == "ground_truth" for metric in metrics.values()):
        tally.notes.append(
            f"Ground truth is about the true label, so its metrics skip the wrong predictions: {wrong:,}."
        )
    missed = wrong + sum(tally.skipped[reason] for reason in ("wrong_prediction", "wrong_or_unsure"))
    if has_shortcut and (followed := 1 - missed / (missed + len(instances) - wrong)) < shortcuts.LEARNED:
        tally.notes.append(
            f"The model follows the planted rule in only {followed:.1%} of texts, so the planted words are "
            "no ground truth for it. Train it with the same --shortcut."
        )


def _nothing_left(tally: Tally) -> InputError:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in tally.skipped.items()) or "there were none"
    advice = "Check the data, its labels and the protocol."
    if "no_saved_explanation" in tally.skipped:
        advice = "A text is scored only if every saved method explains it. Explain the same texts with each."
    advice = next((warning for warning in tally.warnings() if warning.startswith("Skipped")), advice)
    return InputError(f"No example is left to score ({reasons}). {advice}")

"""`compare`: from examples to a verdict."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from whyword.attribution.explainer import Explainer, Settings, require_classifier
from whyword.attribution.tally import Tally
from whyword.data import shortcuts, sources, tables
from whyword.data.example import Dataset, Example
from whyword.errors import ExplanationWarning, InputError
from whyword.evaluation import aggregation as summary
from whyword.evaluation import labels as label_matching
from whyword.evaluation.plan import Plan, counterparts
from whyword.evaluation.protocols import PROTOCOLS
from whyword.evaluation.saved_methods import group
from whyword.evaluation.scoring import Progress, Scorer
from whyword.evaluation.selection import Instance, Selector
from whyword.evaluation.verdict import RANDOM
from whyword.methods import UserMethod, resolve, spec_of
from whyword.metrics import UserMetric
from whyword.metrics import spec_of as metric_spec
from whyword.metrics.base import Metric
from whyword.model.classifier import Classifier
from whyword.model.encoding import Long
from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.text.units import UnitKind

Examples = Iterable[Example | Mapping[str, Any] | tuple[str, str | None] | str] | str | os.PathLike[str]


def compare(
    classifier: Classifier,
    examples: Examples | None = None,
    *,
    methods: Iterable[str | UserMethod] | None = None,
    metrics: Iterable[str | UserMetric] | None = None,
    explanations: Iterable[Explanation] | None = None,
    protocol: str = "default",
    split: str | None = None,
    limit: int | None = None,
    labels: Mapping[str, str] | None = None,
    min_words: int = 0,
    unit: UnitKind = "word",
    long: Long = "truncate",
    seed: int = 0,
) -> Comparison:
    """Scores explanation methods on the same examples, and says which to trust for this classifier.

    Args:
        classifier: What `whyword.load` returned.
        examples: Texts, (text, text_pair) tuples, `Example`s or dictionaries with a table's columns. Or a
            file, or `"KIND:PATH"` for a public data set. By default the texts of `explanations`, or else a
            small bundled set.
        methods: Specs, or methods of your own. By default the protocol's. `random` is always added.
        metrics: Specs, or metrics of your own. By default the cheap ones that the examples allow.
        explanations: Records made earlier, to be scored as methods. With them, `methods` has no default.
        protocol: `"default"`, or `"thesis"` for the rules and methods of Bartička (2023).
        split: Of a public data set.
        limit: Score this many examples, drawn at random.
        labels: The model's name for each of the data's labels that it calls otherwise.
        min_words: Skip texts with fewer words.
        unit, long, seed: As in `explain`.

    Raises:
        InputError: A setting cannot be used, or no example is left to score.
    """
    require_classifier(classifier)
    plan = Plan.of(
        methods,
        metrics,
        protocol=protocol,
        unit=unit,
        long=long,
        seed=seed,
        limit=limit,
        min_words=min_words,
        labels=labels,
    )
    records = None if explanations is None else list(explanations)
    if not all(isinstance(record, Explanation) for record in records or ()):
        raise InputError("explanations must hold Explanation objects. Make them with Explanation.from_dict.")
    comparison = run(classifier, _dataset(examples, records, split), plan, records)
    for message in comparison.warnings:
        warnings.warn(message, ExplanationWarning, stacklevel=2)
    return comparison


def run(
    classifier: Classifier,
    data: Dataset,
    plan: Plan,
    records: Sequence[Explanation] | None,
    progress: Progress | None = None,
) -> Comparison:
    tally, seed, as_thesis = (
        Tally(notes=list(data.notes)),
        plan.settings.seed,
        PROTOCOLS[plan.protocol].as_thesis,
    )
    tally.skipped.update(data.skipped)
    for message in data.failures:
        tally.warn("Skipped", message)
    live = _live_methods(classifier, plan, records is not None, tally)
    saved = {
        f"{each.spec} (saved)" if each.spec in live else each.spec: each
        for each in ([] if records is None else group(records, classifier, tally))
    }
    metrics, labels = plan.metrics_for(data.examples), _labels(classifier, data, plan, tally)
    instances = Selector(
        classifier,
        plan.settings,
        as_thesis,
        plan.min_words,
        labels,
        metrics.values(),
        lambda case: all(each.of(case) for each in saved.values()),
        tally,
    ).select(data.examples, plan.limit)
    metrics = _applicable(metrics, instances, plan.metrics is not None, tally)
    judged = metrics | counterparts(metrics)
    scorer = Scorer(classifier, live, saved, judged, as_thesis, tally)
    if not (results := scorer.score(instances, progress)):
        raise _nothing_left(tally)
    if saved and any(metric.variation for metric in metrics.values()):
        tally.notes.append("Saved explanations cannot be run again, so they have no sanity metrics.")
    wrong = sum(result.instance.case.label is None for result in results)
    if wrong and any(metric.kind == "ground_truth" for metric in metrics.values()):
        tally.notes.append(
            f"Ground truth speaks of the true label, so it leaves out the wrong predictions: {wrong:,}."
        )

    missed = wrong + sum(tally.skipped[reason] for reason in ("wrong_prediction", "wrong_or_unsure"))
    followed = 1 - missed / (missed + len(results) - wrong)
    if data.examples[0].planted and followed < shortcuts.LEARNED:
        tally.notes.append(
            f"The model follows the planted rule in only {followed:.1%} of texts, so the planted words are "
            "no ground truth for it. Train it with the same --shortcut."
        )

    names = [*saved, *live]
    specs = {name: each.spec for name, each in saved.items()} | {
        name: spec_of(s.method) for name, s in live.items()
    }
    cost = {name: summary.cost(results, specs[name], name, name in saved) for name in names}
    return Comparison(
        model=classifier.name,
        data=data.name,
        protocol=plan.protocol,
        seed=seed,
        examples=len(results),
        skipped=dict(tally.skipped),
        rows=summary.rows(results, names, list(metrics), seed),
        cost=cost,
        verdict=summary.verdicts(results, judged, cost, seed),
        metrics={
            name: {
                "spec": metric_spec(metric),
                "kind": metric.kind,
                "higher_is_better": metric.higher_is_better,
            }
            for name, metric in judged.items()
        },
        warnings=tally.warnings(),
        curves=summary.curves(results, names, scorer.traced),
        details=[summary.detail(result, names) for result in results],
    )


def texts_of(records: Iterable[Explanation]) -> Dataset:
    by_text = {(r.text, r.text_pair): r.id for r in records if r.error is None}
    examples = [Example(text, text_pair=pair, id=id_) for (text, pair), id_ in by_text.items()]
    return Dataset(examples, "the saved explanations' texts")


def _dataset(examples: Examples | None, records: Sequence[Explanation] | None, split: str | None) -> Dataset:
    if isinstance(examples, str | os.PathLike) or (examples is None and records is None):
        return sources.read(None if examples is None else os.fspath(examples), split=split)
    if split is not None:
        raise InputError("Only a public data set has splits. Drop split.")
    if examples is None:
        return texts_of(records or ())
    if isinstance(examples, Mapping) or hasattr(examples, "columns") or not hasattr(examples, "__iter__"):
        raise InputError(
            f"compare takes a list of examples, not a {type(examples).__name__}. "
            'For a data frame, use its to_dict("records").'
        )
    listed = []
    for position, item in enumerate(examples):
        try:
            example = tables.example_from(item) if isinstance(item, Mapping) else _as_example(item)
        except InputError as error:
            raise InputError(f"Example {position}: {error}") from error
        listed.append(example if example.id is not None else replace(example, id=str(position)))
    return Dataset(listed, "the given examples")


def _as_example(item: Any) -> Example:
    if isinstance(item, Example):
        return item
    return (
        Example(item[0], text_pair=item[1])
        if isinstance(item, tuple | list) and len(item) == 2
        else Example(item)
    )


def _live_methods(classifier: Classifier, plan: Plan, has_saved: bool, tally: Tally) -> dict[str, Settings]:
    live = dict(plan.methods or {})
    for spec in PROTOCOLS[plan.protocol].methods if plan.methods is None and not has_saved else ():
        try:
            Explainer(classifier, settings := replace(plan.settings, method=resolve(spec)))
            live[spec] = settings
        except InputError as error:
            tally.notes.append(f"Left out: {error}")
    return live | {RANDOM: plan.settings}


def _labels(classifier: Classifier, data: Dataset, plan: Plan, tally: Tally) -> dict[str, int]:
    names = {label for example in data.examples for label in example.labels}
    names = names or {
        label for each in {e.keywords for e in data.examples} if each for label in each.by_label
    }
    if names and not classifier.head.decides and not plan.labels:
        tally.notes.append("The model gives a score, not a label, so the data's labels are not used.")
        return {}
    return label_matching.match(names, classifier.head, plan.labels)


def _applicable(
    metrics: Mapping[str, Metric], instances: Sequence[Instance], asked: bool, tally: Tally
) -> dict[str, Metric]:
    """A metric that fits no example is an error if the user named it."""
    if not instances and not (asked and "no_metric_applies" in tally.skipped):
        raise _nothing_left(tally)
    fitting = {
        name: metric for name, metric in metrics.items() if any(metric.applies(i.case) for i in instances)
    }
    for name in [name for name in metrics if name not in fitting]:
        message = f"{name} fits none of the examples: it needs {metrics[name].needs}"
        if metrics[name].kind == "ground_truth":
            message += ", and a correct prediction"
        if asked:
            raise InputError(f"{message}. Choose another metric, or other data.")
        tally.notes.append(f"Left out: {message}.")
    return fitting


def _nothing_left(tally: Tally) -> InputError:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in tally.skipped.items()) or "there were none"
    advice = next(
        (w for w in tally.warnings() if w.startswith("Skipped")),
        "Check the data, its labels and the protocol.",
    )
    return InputError(f"No example is left to score ({reasons}). {advice}")

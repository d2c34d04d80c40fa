"""`compare`, the library's function from examples to a verdict on the methods."""

import warnings
from collections.abc import Iterable, Mapping

from whyword.attribution.explainer import require_classifier
from whyword.attribution.settings import Settings
from whyword.data.given import Examples, dataset_of, require_no_split
from whyword.errors import ExplanationWarning, InputError
from whyword.evaluation.comparison_run import ComparisonRun
from whyword.evaluation.plan import Plan
from whyword.evaluation.saved_methods import dataset_of_records
from whyword.evaluation.verdict import RANDOM
from whyword.methods import UserMethod
from whyword.metrics import UserMetric
from whyword.model.classifier import Classifier
from whyword.model.tokens import Long
from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.text.units import UnitKind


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
    unit: UnitKind | None = None,
    long: Long = None,
    seed: int = 0,
) -> Comparison:
    """Scores explanation methods on the same examples, and says which to trust for this classifier.

    Args:
        classifier: What `whyword.load` returned.
        examples: Texts, (text, text_pair) tuples, lists of documents or messages, `Example`s or dictionaries
            with a table's columns. Or a data frame, a Hugging Face Dataset, a file, or `"KIND:PATH"` for a
            public data set. By default the texts of `explanations`, or else a small bundled set.
        methods: Specs, or methods of your own. By default the protocol's. `random` is always added.
        metrics: Specs, or metrics of your own. By default the cheap ones that the examples allow.
        explanations: Records made earlier, to be scored as methods. With them, `methods` has no default.
        protocol: `"default"`, or `"thesis"` for the rules and methods of Bartička (2023).
        split: The split of a public data set.
        limit: Score this many examples, drawn at random.
        labels: The model's name for each label that the data names differently.
        min_words: Skip texts with fewer words.
        unit, long, seed: As in `explain`.

    Raises:
        InputError: A setting cannot be used, or no example is left to score.
    """
    require_classifier(classifier)
    classifier.forget()
    settings = Settings.of(RANDOM, None, unit, long, seed)
    plan = Plan(methods, metrics, protocol, settings, limit, min_words, labels)
    records = None if explanations is None else list(explanations)
    if not all(isinstance(record, Explanation) for record in records or ()):
        raise InputError("explanations must hold Explanation objects. Make them with Explanation.from_dict.")
    if examples is None and records is not None:
        require_no_split(split)
        dataset = dataset_of_records(records)
    else:
        dataset = dataset_of(examples, split=split, reads_lists=classifier.task.reads_lists)
    run = ComparisonRun(classifier, dataset, plan, records)
    for group in run.groups_left():
        run.results.update(zip(group, run.evaluator.evaluate(group), strict=True))
    comparison = run.comparison()
    for message in comparison.warnings:
        warnings.warn(message, ExplanationWarning, stacklevel=2)
    return comparison

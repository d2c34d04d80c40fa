"""The metrics, by the names that specs use."""

from collections.abc import Callable
from functools import partial
from inspect import isgenerator
from typing import Any, get_args

from whyword import specs
from whyword.errors import InputError, unknown
from whyword.methods.coalitions import Floats
from whyword.metrics import faithfulness, ground_truth, sanity
from whyword.metrics.base import Kind, Metric
from whyword.metrics.case import Case
from whyword.model.requests import Requests

METRICS: dict[str, type[Metric]] = {
    "top_k_overlap": ground_truth.TopKOverlap,
    "keyword_recall": ground_truth.KeywordRecall,
    "auprc": ground_truth.Auprc,
    "token_f1": ground_truth.TokenF1,
    "iou_f1": ground_truth.IouF1,
    "shortcut_precision": ground_truth.ShortcutPrecision,
    "comprehensiveness": faithfulness.Comprehensiveness,
    "sufficiency": faithfulness.Sufficiency,
    "log_probability_drop": faithfulness.LogProbabilityDrop,
    "normalized_aopc": faithfulness.NormalizedAopc,
    "decision_flip": faithfulness.DecisionFlip,
    "auc_tp": faithfulness.AucTp,
    "deletion": faithfulness.Deletion,
    "insertion": faithfulness.Insertion,
    "faithfulness_violation": faithfulness.FaithfulnessViolation,
    "sign_agreement": faithfulness.SignAgreement,
    "loo_correlation": faithfulness.LooCorrelation,
    "target_sensitivity": sanity.TargetSensitivity,
    "seed_stability": sanity.SeedStability,
    "weight_randomization": sanity.WeightRandomization,
}

UserMetric = Callable[[Any, Any], Any]


class _CallableMetric(Metric):
    """A user's callable, which returns a number, at once or as a generator of requests."""

    function: UserMetric

    def __post_init__(self) -> None:
        if (kind := getattr(self.function, "kind", "other")) not in get_args(Kind):
            raise unknown("kind of metric", kind, get_args(Kind))
        vars(self).update(kind=kind, higher_is_better=bool(getattr(self.function, "higher_is_better", True)))
        vars(self).update(is_share=bool(getattr(self.function, "is_share", False)))

    def __call__(self, case: Case, scores: Floats) -> Requests[float]:
        result = self.function(case, scores.copy())
        if isgenerator(result):
            result = yield from result
        try:
            value = float(result)
        except (TypeError, ValueError) as error:
            raise InputError(f"A metric must return a number, not {result!r:.60}.") from error
        if self.is_share and not 0 <= value <= 1:
            raise InputError(f"A metric with is_share gave {value}. Return 0 to 1, or remove is_share.")
        return value


resolve = partial(specs.resolve, registry=METRICS, kind="metric", wrap=_CallableMetric)
spec_of = partial(specs.spec_of, registry=METRICS)

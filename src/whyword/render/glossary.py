"""Defines the built-in metrics for the reader of a report."""

from collections.abc import Iterable

from whyword.records.method_specs import split_spec

_DEFINITIONS = {
    "faithfulness": "whether a method's top words really drive the prediction",
    "ground_truth": "the words that the data itself marks as important",
    "comprehensiveness": "how far the probability falls without the top words",
    "sufficiency": "how far the probability falls with only the top words",
    "deletion": "the mean probability as words are removed, best first",
    "insertion": "the mean probability as words are put back, best first",
    "auc_tp": "how often the decision survives as words are removed, best first",
    "decision_flip": "the share of words removed, best first, when the decision flips",
    "faithfulness_violation": "how often removing the strongest word contradicts its score's sign",
    "sign_agreement": "how often a score has the sign of the word's clear effect when it is removed",
    "loo_correlation": "the rank correlation with the effect of leaving each word out",
    "normalized_aopc": "the fall in probability, from 0 for the worst order of removal to 1 for the best",
    "log_probability_drop": "how far the answer's log-probability per token falls without the top k units",
    "top_k_overlap": "the share of the top k words that are also the data's top k",
    "keyword_recall": "the share of the label's keywords in the text that are among the top k words",
    "auprc": "the area under the precision-recall curve for the words marked in the data",
    "token_f1": "the F1 of the top words against the words marked in the data",
    "iou_f1": "the F1 of the top phrases against marked phrases that they overlap by half",
    "shortcut_precision": "the share of the top words that are planted words",
    "target_sensitivity": "how much the ranking changes when another label is explained",
    "seed_stability": "the rank correlation between the scores under two seeds",
    "weight_randomization": "how much the ranking changes when the model's weights are shuffled",
}
_KINDS = {"faithfulness", "ground_truth"}
_LOWER_IS_BETTER = {"sufficiency", "deletion", "auc_tp", "decision_flip", "faithfulness_violation"}
_OPTIONS = {
    ("baseline", "mask"): "the removed words are masked in place",
    ("baseline", "delete"): "the removed words are deleted",
    ("order", "lowest"): "the words with the lowest scores go first, in place of the best",
}
DIRECTIONS = {True: "higher is better", False: "lower is better", None: ""}  # by `higher_is_better`
VERDICT_TERMS = (
    "Faithfulness is whether a method's top words really drive the prediction. Ground truth is the words "
    "that the data marks as important. Random is a control that ranks the words at random. Methods are tied "
    "if these examples do not show one to be worse. A pass is one forward or backward run of the model."
)


def is_higher_better(spec: str) -> bool | None:
    """Returns None for a metric that is not built in."""
    name, options = split_spec(spec)
    if name not in _DEFINITIONS.keys() - _KINDS:
        return None
    return (name in _LOWER_IS_BETTER) == (options.get("order") == "lowest")


def definitions(specs: Iterable[str]) -> list[str]:
    parts = [split_spec(spec) for spec in specs]
    names = dict.fromkeys(name for name, _ in parts)
    used = {option for _, options in parts for option in options.items()}
    terms = [f"{n.replace('ground_', 'ground ')}: {_DEFINITIONS[n]}." for n in names if n in _DEFINITIONS]
    return terms + [f"{'='.join(option)}: {means}." for option, means in _OPTIONS.items() if option in used]

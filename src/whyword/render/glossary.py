"""Defines the built-in metrics for the reader of a report."""

from collections.abc import Iterable

_DEFINITIONS = {
    "faithfulness": "whether a method's top words really drive the prediction",
    "comprehensiveness": "how far the probability falls without the top words",
    "sufficiency": "how far the probability falls with only the top words",
    "deletion": "the mean probability as words are removed, best first",
    "insertion": "the mean probability as words are put back, best first",
    "auc_tp": "how often the decision survives as words are removed, best first",
    "decision_flip": "the share of words removed, best first, when the decision flips",
    "faithfulness_violation": "how often removing the strongest word contradicts its score's sign",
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


def definitions(specs: Iterable[str]) -> list[str]:
    names = dict.fromkeys(spec.partition(":")[0] for spec in specs)
    return [f"{name}: {_DEFINITIONS[name]}." for name in names if name in _DEFINITIONS]

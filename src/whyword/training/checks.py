"""The warnings about a finished training."""

from collections import Counter
from typing import Any

from whyword.data import shortcuts
from whyword.errors import listed
from whyword.training.recipe import TrainingJob

_ROUNDING = 1e-9


def warnings_of(record: dict[str, Any], job: TrainingJob) -> list[str]:
    found = []
    if record["truncated"]:
        message = "{truncated:,} of {examples:,} training texts were cut to {max_tokens:,} tokens."
        found.append(message.format(**record))
    key, name = ("micro_f1", "micro-F1") if job.multi_label else ("accuracy", "accuracy")
    score, answer = best_constant_answer(job)
    if record["dev"][key] <= score + _ROUNDING:
        remedy = "Train longer, on more texts or at another learning rate."
        if score == 1:
            remedy = "The dev texts all have that answer, so give more varied ones."
        found.append(
            f"The model does no better than always answering {listed(map(repr, answer))}: its {name} on the "
            f"dev texts is {record['dev'][key]:.3f}, against {score:.3f}. {remedy}"
        )
    if "planted" in record and (accuracy := record["planted"]["accuracy"]) < shortcuts.LEARNED:
        found.append(
            f"The model follows the planted rule in only {accuracy:.1%} of texts, so the planted words are "
            "no ground truth for it. Train longer."
        )
    return found


def best_constant_answer(job: TrainingJob) -> tuple[float, list[str]]:
    """Returns the best micro-F1 that one answer for all dev texts reaches, and that answer's labels.

    The answer is the k commonest labels. With one label for each text, k is 1, and micro-F1 is the accuracy.
    """
    counts = Counter(label for example in job.dev for label in set(example.labels))
    commonest = sorted(job.labels, key=lambda label: -counts[label])

    def micro_f1(answer: list[str]) -> float:
        return 2 * sum(counts[label] for label in answer) / (len(answer) * len(job.dev) + counts.total())

    sizes = range(1, len(commonest) + 1) if job.multi_label else [1]
    best = max((commonest[:size] for size in sizes), key=micro_f1)
    return micro_f1(best), best

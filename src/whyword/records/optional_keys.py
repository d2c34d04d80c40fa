"""Reads the optional keys `score`, `sentences` and `trace` of an explanation, and lays out others for tables.

A user's own key may have the same name, so a value counts only if it agrees with the rest of the record.
"""

import math
from typing import Any, NamedTuple

from whyword.defaults import ANSWERING_TASKS, TASK
from whyword.records.explanation import Explanation, is_number


class Sentence(NamedTuple):
    """The slice `[start:end]` of a generated answer, with its log-probability and a score for each unit."""

    start: int
    end: int
    score: float
    scores: list[float | None]


class Trace(NamedTuple):
    """The output, and the sum of its absolute gradients, at even steps from the baseline to the text."""

    output: list[float]
    gradient: list[float]


def raw_score(explanation: Explanation) -> float | None:
    """Returns an answer's log-probability or a reranker's logit, if `probabilities` follows from it."""
    score: Any = explanation.extra.get("score")
    if not is_number(score) or list(explanation.probabilities) != [explanation.target]:
        return None
    if explanation.task in ANSWERING_TASKS:
        expected = math.exp(min(score, 1))
    elif explanation.task == TASK:
        expected = (1 + math.tanh(score / 2)) / 2  # the sigmoid, in a form that cannot overflow
    else:
        return None
    stored = explanation.probabilities[explanation.target]
    return float(score) if math.isclose(stored, expected, rel_tol=1e-3, abs_tol=1e-6) else None


def answer_sentences(explanation: Explanation) -> list[Sentence]:
    """Returns the sentences of a generated answer in order, or none if any of them is not valid."""
    entries, answer = explanation.extra.get("sentences"), explanation.answer
    if explanation.task != "text-generation" or answer is None or not isinstance(entries, list | tuple):
        return []
    sentences: list[Sentence] = []
    for entry in entries:
        match entry:
            case {"focus": [int(start), int(end)], "score": score, "scores": [*scores]} if (
                (sentences[-1].end if sentences else 0) <= start < end <= len(answer)
                and len(scores) == len(explanation.units)
                and is_number(score)
                and all(each is None or is_number(each) for each in scores)
            ):
                sentences.append(Sentence(start, end, score, scores))
            case _:
                return []
    return sentences


def path_trace(explanation: Explanation) -> Trace | None:
    """Returns the trace of Integrated Gradients, if the record has a valid one."""
    match explanation.extra.get("trace"):
        case {"output": [*output], "gradient": [*gradient]} if (
            len(output) == len(gradient) > 1 and all(map(is_number, output + gradient)) and min(gradient) >= 0
        ):
            return Trace(output, gradient)
    return None


def target_name(explanation: Explanation) -> str:
    """Returns the target, or both labels of a contrast."""
    against = explanation.against
    return explanation.target if against is None else f"{explanation.target} rather than {against}"


def partners(explanation: Explanation) -> dict[int, list[dict[str, Any]]]:
    """Returns the second unit of each pair, with the pair's score, by the position of its first unit."""
    found: dict[int, list[dict[str, Any]]] = {}
    for (first, second), score in explanation.interactions:
        found.setdefault(first, []).append(vars(explanation.units[second]) | {"score": score})
    return found

"""Compares a model's answers under shorter prompts with those under the whole ones, row by row."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

from whyword.diagnosis.prompt.answers import Answers
from whyword.diagnosis.prompt.instructions import Prompts
from whyword.diagnosis.statistics import paired_difference, paired_p_value, share
from whyword.evaluation.intervals import ALPHA
from whyword.records.audit_parts import Interval
from whyword.records.prompt_parts import ChangedRow, Effect, Verdict

MARGIN = 0.03  # an effect on a smaller share of the rows counts as none
_EVIDENCE = 20


def effect_of(answers: Answers, version: Prompts, rows: Sequence[int], tests: int = 1) -> Effect:
    """The p-value is corrected for a number of `tests`. The rows must all have true answers, or none.

    Where the model gives no usable answer under one of the two, that counts as an error.
    """
    rows = compared(answers, version, rows)
    changed = [row for row in rows if answers.answer(version, row) != answers.answer(answers.whole, row)]
    by_outcome: dict[str, list[ChangedRow]] = {"fixed": [], "broken": [], "changed": []}
    for row in changed:
        described = _changed_row(answers, version, row)
        by_outcome[described["outcome"]].append(described)
    # The commonest outcome leads, and the others are there however rare they are.
    mixed = chain.from_iterable(zip_longest(*sorted(by_outcome.values(), key=len, reverse=True)))
    evidence = sorted([*filter(None, mixed)][:_EVIDENCE], key=lambda row: -len(by_outcome[row["outcome"]]))
    fixes, breaks = len(by_outcome["fixed"]), len(by_outcome["broken"])
    is_judged = any(answers.truths[row] for row in rows)
    return {
        "rows": len(rows),
        "changed": len(changed),
        "fixes": fixes if is_judged else None,
        "breaks": breaks if is_judged else None,
        "difference": paired_difference(fixes, breaks, len(rows)) if is_judged else None,
        "p_value": min(1.0, tests * paired_p_value(fixes, breaks)) if is_judged else None,
        "evidence": evidence,
    }


def compared(answers: Answers, version: Prompts, rows: Sequence[int]) -> list[int]:
    """Returns the rows that have an answer under the version or the whole prompts, and no failed call."""

    def counts(row: int) -> bool:
        both = [answers.result(each, row) for each in (answers.whole, version)]
        return any("answer" in each for each in both) and not any(each.get("is_outage") for each in both)

    return list(filter(counts, rows))


def verdict_on(effect: Effect, noise: Interval | None) -> Verdict:
    """Judges an instruction by the effect of its deletion. `noise` is the share that changes by itself."""
    if not effect["rows"]:
        return "unclear"
    allowed = MARGIN + (noise["mean"] if noise else 0)
    difference, p_value = effect["difference"], effect["p_value"]
    if difference is None or p_value is None:
        changed = share(effect["changed"], effect["rows"])
        if changed["low"] > MARGIN + (noise["high"] if noise else 0):
            return "changes"
        return "idle" if changed["high"] < allowed else "unclear"
    if p_value < ALPHA:
        return "harmful" if difference["mean"] > 0 else "helpful"
    if difference["low"] <= -MARGIN or difference["high"] >= MARGIN:
        return "unclear"
    # An instruction that sets the form of the answers leaves their accuracy as it is, but is not idle.
    reworded = effect["changed"] - (effect["fixes"] or 0) - (effect["breaks"] or 0)
    return "changes" if reworded > allowed * effect["rows"] else "idle"


def _changed_row(answers: Answers, version: Prompts, row: int) -> ChangedRow:
    rights = answers.is_right(answers.whole, row), answers.is_right(version, row)
    outcome: Any = {(False, True): "fixed", (True, False): "broken"}.get(rights, "changed")
    example = answers.examples[row]
    return {
        "id": str(row) if example.id is None else example.id,
        "texts": list(example.texts[-1:] if example.is_list else example.texts),
        "labels": list(answers.truths[row]) or None,
        "before": answers.answer(answers.whole, row),
        "after": answers.answer(version, row),
        "outcome": outcome,
    }

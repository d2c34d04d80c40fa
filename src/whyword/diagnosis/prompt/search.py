"""Tests each instruction on more and more rows, until its result is clear, and then offers shorter prompts.

An instruction is judged after 100 rows, 200, 400 and so on. The p-values are multiplied by the number of
instructions and by the number of those rounds (Bonferroni's correction). So the chance of any false finding
is at most 5%, wherever each instruction stops.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whyword.diagnosis.copies import Copies
from whyword.diagnosis.phrases import words_of
from whyword.diagnosis.prompt.answers import Answers
from whyword.diagnosis.prompt.effects import MARGIN, compared, effect_of, verdict_on
from whyword.diagnosis.prompt.instructions import Piece
from whyword.diagnosis.statistics import drawn, generator, share, share_of
from whyword.records.audit_parts import Interval
from whyword.records.prompt_parts import Effect, Instruction, Offer, Prompt

_FIRST_ROUND = 100
MOST_ROWS = 3700  # 3,200 to choose with, and 500 to check the choice
_MOST_HELD_OUT, _HELD_OUT_SHARE = 500, 0.25


class Tested(NamedTuple):
    """`choosing` are the rows that could judge an instruction, in the order in which they were used."""

    instructions: list[Instruction]
    prompt: Prompt
    answers: Answers
    choosing: list[int]


def audit_prompt(answers: Answers, seed: int) -> Tested:
    rows, pieces = _distinct_rows(answers, seed), answers.whole.instructions()
    held = min(_MOST_HELD_OUT, int(_HELD_OUT_SHARE * len(rows)))
    held_out, choosing = rows[:held], rows[held:]
    noise = _noise(answers, choosing[:_FIRST_ROUND]) if pieces else None
    effects = _effects(answers, pieces, choosing, noise)
    verdicts = {piece: verdict_on(effect, noise) for piece, effect in effects.items()}
    pieces.sort(key=lambda piece: (verdicts[piece] != "harmful", -_harm(effects[piece])))
    instructions: list[Instruction] = [
        {
            "text": p.text,
            "source": p.source,
            "start": p.start,
            "end": p.end,
            "verdict": verdicts[p],
            **effects[p],
        }
        for p in pieces
    ]
    harmful, idle = ([p for p in pieces if verdicts[p] == kind] for kind in ("harmful", "idle"))
    if len(idle) > 1 and not _are_idle_together(answers, harmful, idle, choosing[:_FIRST_ROUND], noise):
        idle = []
    deleted = sorted(map(pieces.index, harmful + idle))
    offer = _offer(answers, pieces, deleted, held_out, noise) if deleted and held_out else None
    system, prompt = answers.whole
    return Tested(
        instructions,
        {"system": system, "prompt": prompt, "margin": MARGIN, "noise": noise, "offer": offer},
        answers,
        choosing,
    )


def rounds(rows: int) -> list[int]:
    """Returns how many rows have been used at the end of each round. No last round is very short."""
    doubled = (_FIRST_ROUND * 2**number for number in range(rows.bit_length()))
    return [*(size for size in doubled if 1.5 * size <= rows), rows]


def _distinct_rows(answers: Answers, seed: int) -> list[int]:
    """Returns one row of each set of copies, in random order. If some rows have true answers, only those."""
    judged = np.flatnonzero([bool(truth) for truth in answers.truths])
    rows = drawn(judged if len(judged) else np.arange(len(answers.truths)), MOST_ROWS, seed, "prompt's rows")
    alike = Copies.of([words_of(answers.examples[row].texts) for row in rows])
    first = Copies(alike.of_row, [repr(answers.truths[row]) for row in rows]).first
    return list(map(int, generator(seed, "prompt's order").permutation(rows[np.sort(first)])))


def _noise(answers: Answers, rows: Sequence[int]) -> Interval | None:
    """Asks the same again, unless the model runs here: a server's answers can differ between equal calls."""
    if "tokens" in answers.calls.classifier.offers:
        return None
    answers.ask("Answering", [answers.whole], rows)
    first, second = [answers.result(answers.whole, row) for row in rows], answers.ask_again(rows)
    pairs = [(a, b) for a, b in zip(first, second, strict=True) if "answer" in a and "answer" in b]
    return share_of(np.array([a["answer"] != b["answer"] for a, b in pairs]))


def _effects(
    answers: Answers, pieces: Sequence[Piece], rows: Sequence[int], noise: Interval | None
) -> dict[Piece, Effect]:
    versions = {piece: answers.whole.without([piece]) for piece in pieces}
    effects: dict[Piece, Effect] = {}
    sizes, unclear = rounds(len(rows)), list(pieces)
    for size in sizes:
        if unclear:
            asked = [answers.whole, *map(versions.__getitem__, unclear)]
            answers.ask(f"Deleting instructions, up to row {size:,}", asked, rows[:size])
        effects |= {
            p: effect_of(answers, versions[p], rows[:size], len(pieces) * len(sizes)) for p in unclear
        }
        unclear = [piece for piece in unclear if verdict_on(effects[piece], noise) == "unclear"]
    return effects


def _harm(effect: Effect) -> float:
    """Returns the accuracy that the deletion gains. Without labels, the share of answers that it changes."""
    return effect["difference"]["mean"] if effect["difference"] else effect["changed"] / (effect["rows"] or 1)


def _are_idle_together(
    answers: Answers, harmful: list[Piece], idle: list[Piece], rows: Sequence[int], noise: Interval | None
) -> bool:
    """Two instructions that say the same are each idle, although one of them is needed."""
    kept, deleted = answers.whole.without(harmful), answers.whole.without(harmful + idle)
    answers.ask("Deleting the idle instructions together", [kept, deleted], rows)
    rows = compared(answers, kept, compared(answers, deleted, rows))
    losses = [answers.is_right(kept, row) - answers.is_right(deleted, row) for row in rows]
    reworded = sum(
        answers.answer(kept, row) != answers.answer(deleted, row)
        and answers.is_right(kept, row) == answers.is_right(deleted, row)
        for row in rows
    )
    # Many broken answers are a warning too, even if as many are fixed.
    return max(sum(losses), losses.count(1) / 2, reworded) <= (
        MARGIN + (noise["mean"] if noise else 0)
    ) * len(rows)


def _offer(
    answers: Answers, pieces: Sequence[Piece], deleted: list[int], rows: Sequence[int], noise: Interval | None
) -> Offer:
    version = answers.whole.without([pieces[position] for position in deleted])
    answers.ask("Checking the shorter prompt", [answers.whole, version], rows)
    effect, rows = effect_of(answers, version, rows), compared(answers, version, rows)
    verdict, difference = verdict_on(effect, noise), effect["difference"]
    is_as_good = verdict == "idle" or (verdict == "unclear" and difference and difference["low"] > -MARGIN)
    right = sum(answers.is_right(version, row) for row in rows)
    offer: Offer = {
        "system": version.system,
        "prompt": version.prompt,
        "deleted": deleted,
        "verdict": "as good" if is_as_good else "unclear",
        "accuracy": share(right, len(rows)) if difference else None,
        **effect,
    }
    if verdict in ("harmful", "helpful"):  # these judge the deleted instructions
        offer["verdict"] = "better" if verdict == "harmful" else "worse"
    return offer

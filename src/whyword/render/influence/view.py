"""What the pictures of training rows say, for the terminal and HTML alike. Every result is safe to print."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whyword.records.explanation import Unit
from whyword.records.influence import Influence, ScoredRow
from whyword.render.formatting import counted, one_line
from whyword.text.segments import Texts

ESTIMATES = "The scores are estimates from gradients. Only retraining can confirm them."

_BEFORE_A_WORD = 60  # the characters that an excerpt shows before its strongest word


class Piece(NamedTuple):
    """A stretch of a text. For a word that decided the prediction, `strength` lies between -1 and 1."""

    text: str
    strength: float | None = None


def prediction(record: Influence) -> str:
    """Names the target, and the most probable label if that is another."""
    likeliest = max(record.probabilities, key=record.probabilities.__getitem__)
    named = [f"{one_line(label)} {record.probabilities[label]:.4f}" for label in (record.target, likeliest)]
    return named[0] if likeliest == record.target else f"{named[0]} (most probable: {named[1]})"


def sides(record: Influence) -> list[tuple[str, list[ScoredRow]]]:
    """Returns a title and the rows, strongest first, for each direction and for the rows that are alike."""
    target = one_line(record.target)
    return [
        (f"Training rows that teach {target} most like this text, by cosine", list(record.alike)),
        (f"Training rows that raise {target}", [row for row in record.rows if row.score > 0]),
        (f"Training rows that lower {target}", [row for row in reversed(record.rows) if row.score <= 0]),
    ]


def source(record: Influence) -> str:
    return f"{counted(record.indexed, 'row')} of {one_line(record.train_data)}, for {one_line(record.model)}."


def label(row: ScoredRow) -> str:
    return one_line(row.label) or "no label"


def named(words: Sequence[Unit]) -> list[str]:
    """Returns the distinct words, strongest first."""
    by_key = {word.text.casefold(): word for word in reversed(words)}
    return [one_line(word.text) for word in sorted(by_key.values(), key=lambda word: -abs(word.score or 0))]


def pieces(
    record: Influence, texts: Texts, words: Sequence[Unit], most: int | None = None
) -> Iterator[list[Piece]]:
    """Yields each text in pieces. Of a longer one than `most`, that many characters around its best word."""
    largest = max((abs(word.score or 0) for word in (*record.words, *words)), default=1)
    for segment, text in enumerate(texts):
        own = sorted((word for word in words if word.segment == segment), key=lambda word: word.start)
        start, end = 0, len(text)
        if most is not None and end > most:
            best = max(own, key=lambda word: abs(word.score or 0)).start if own else 0
            start = max(0, min(best - _BEFORE_A_WORD, end - most))
            end = start + most
        found, reached = [Piece("\u2026")] if start else [], start
        for word in own:
            if reached <= word.start and word.end <= end:
                found.append(Piece(one_line(text[reached : word.start])))
                found.append(Piece(one_line(word.text), (word.score or 0) / largest))
                reached = word.end
        yield [*found, Piece(one_line(text[reached:end]) + "\u2026" * (end < len(text)))]


def warnings(records: Sequence[Influence]) -> tuple[list[str], list[list[str]]]:
    """Returns the warnings that all usable records have, and each record's others."""
    usable = [record.warnings for record in records if record.error is None] or [()]
    common = [message for message in usable[0] if all(message in each for each in usable)]
    return common, [[message for message in each.warnings if message not in common] for each in records]

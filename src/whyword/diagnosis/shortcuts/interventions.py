"""Inserts a phrase into texts, to measure how hard it pulls, and removes it, to count its errors."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import cycle

from whyword.diagnosis.model import Read
from whyword.diagnosis.phrases import Words, offsets, places
from whyword.diagnosis.rows import AuditedRows
from whyword.diagnosis.statistics import drawn, generator
from whyword.text.deletion import without
from whyword.text.segments import Texts

_ROWS_FOR_PLACES = 8
_WORDS_FROM_A_CUT = 16  # a phrase pushes about as many tokens out, and must not be among them
_MOST_REMOVALS, _MOST_SHARE = 500, 0.1  # of the rows, for each phrase, whichever is more

Place = tuple[int, int | None]  # a segment, and how many of its words come before, or None for its end


def insertions(rows: AuditedRows, phrase: int, hosts: Sequence[int]) -> dict[int, Texts]:
    """Inserts the phrase at places like those where the data has it, since a model may heed the place."""
    holders = drawn(rows.phrases.rows(phrase), _ROWS_FOR_PLACES, rows.seed, "places")
    usual = [place_of(rows.texts[row], rows.phrases.words(phrase)) for row in holders[: len(hosts)]]
    written, truncated = rows.phrases.written(phrase), rows.model.truncated
    return {
        row: inserted(rows.texts[row], written, place, truncated.get(rows.texts[row]))
        for row, place in zip(hosts, cycle(usual))
    }


def random_insertions(rows: AuditedRows, hosts: Sequence[int]) -> dict[int, Texts]:
    """Inserts another phrase of the data, drawn at random, into each host."""
    phrases = generator(rows.seed, "control").integers(len(rows.phrases), size=len(hosts)).tolist()
    return {row: insertions(rows, phrase, [row])[row] for row, phrase in zip(hosts, phrases, strict=True)}


def removals(rows: AuditedRows, phrase: int) -> dict[int, Texts]:
    """Removes the phrase from its labelled rows. A row that holds nothing else cannot take part."""
    holders, most = rows.phrases.rows(phrase), max(_MOST_REMOVALS, int(_MOST_SHARE * len(rows)))
    sample = drawn(holders[rows.labelled[holders]], most, rows.seed, "removal")
    rests = {row: removed(rows.texts[row], rows.phrases.words(phrase)) for row in sample.tolist()}
    return {row: texts for row, texts in rests.items() if texts[0].strip()}


def inserted(texts: Texts, phrase: str, place: Place, read: Read | None = None) -> Texts:
    """Puts the phrase between two words. A text that is too short for the place gets it at its end.

    If the segment is missing, it goes into the first. In a text that is truncated, it goes to the nearest
    place that the model reads.
    """
    segment, before = place
    segment = segment if segment < len(texts) and texts[segment] else 0
    text, starts = texts[segment], _starts(texts[segment])
    words = len(starts) if before is None else min(before, len(starts))
    if read is not None:
        first, last = (bisect_left(starts, edge) for edge in read[segment])
        room = min(_WORDS_FROM_A_CUT, (last - first) // 2)
        words = min(max(words, first and first + room), last - room if last < len(starts) else last)
    if words == len(starts):
        text = f"{text.rstrip()} {phrase}"
    else:
        text = f"{text[: starts[words]]}{phrase} {text[starts[words] :]}"
    return (*texts[:segment], text, *texts[segment + 1 :])


def removed(texts: Texts, phrase: Words) -> Texts:
    def rest(text: str) -> str:
        words, spans = offsets(text), list(places((text,), phrase))
        return without(text, words, [not any(a <= start < b for _, a, b in spans) for start, _ in words])

    return tuple(map(rest, texts))


def place_of(texts: Texts, phrase: Words) -> Place:
    segment, start, end = next(places(texts, phrase))
    is_last = not any(map(str.isalnum, texts[segment][end:]))
    return segment, None if is_last else bisect_left(_starts(texts[segment]), start)


def _starts(text: str) -> list[int]:
    """Returns the offsets of the words that follow a space. In a text without spaces, of all words."""
    starts = [start for start, _ in offsets(text)]
    return starts[:1] + ([start for start in starts[1:] if text[start - 1].isspace()] or starts[1:])

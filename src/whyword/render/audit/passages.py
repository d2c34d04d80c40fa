"""Cuts short passages from texts, with a phrase or an edit marked."""

from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from os.path import commonprefix
from typing import Any, NamedTuple

import regex

from whyword.records.audit_parts import Detail, Edited
from whyword.render.formatting import one_line
from whyword.text.segments import texts_in

LONGEST = 240  # characters
_TOKEN = regex.compile(r"\w+|\s|\X")
_COMPARED = LONGEST  # tokens from the first difference on, which is at least what a passage shows
_SPACED = r"[\p{Ll}\p{Lu}\p{N}]"  # in scripts without letter case, a word may start anywhere


class Stretch(NamedTuple):
    text: str
    marked: bool = False


Passage = list[Stretch]


def pattern(phrase: str) -> str:
    """Returns a regular expression for the phrase, which both Python and JavaScript read.

    Use it ignoring case. It takes a curly apostrophe for a straight one.
    """
    shown = one_line(phrase).strip()
    words = (regex.sub(r"[\\^$.*+?()\[\]{}|/]", r"\\\g<0>", word) for word in shown.split())
    start = f"(?<!{_SPACED})" if regex.match(_SPACED, shown[:1]) else ""
    end = f"(?!{_SPACED})" if regex.match(_SPACED, shown[-1:]) else ""
    return start + regex.sub("['\u2019]", "['\u2019]", " ".join(words)) + end


def with_phrase(row: Mapping[str, Any], phrase: str = "", most: int = LONGEST) -> list[Passage]:
    """Returns a passage from each of the row's texts, around the phrase if there is one."""
    passages = []
    for text in map(one_line, texts_in(row)):
        parts = regex.split(f"({pattern(phrase)})", text, flags=regex.I) if phrase.strip() else [text]
        passages.append(excerpt((Stretch(part, index % 2 == 1) for index, part in enumerate(parts)), most))
    return passages


def with_changes(before: Detail, after: Edited, most: int = LONGEST) -> tuple[list[Passage], list[Passage]]:
    """Returns passages of a row before and after an edit, with what differs marked in each."""
    pairs = [_differences(old, new) for old, new in zip(texts_in(before), texts_in(after), strict=False)]
    olds = [excerpt(old, most, same) for old, _, same in pairs]
    return olds, [excerpt(new, most, same) for _, new, same in pairs]


def _differences(before: str, after: str) -> tuple[Passage, Passage, int]:
    """Returns both texts as runs, and the length of the start that they share."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    first = len(commonprefix([old, new]))  # noqa: RUF071
    last = len(commonprefix([old[first:][::-1], new[first:][::-1]]))  # noqa: RUF071
    middles = [tokens[first : len(tokens) - last][:_COMPARED] for tokens in (old, new)]
    start = one_line("".join(old[:first]))
    old_runs, new_runs = [Stretch(start)], [Stretch(start)]
    for change, *edges in SequenceMatcher(str.isspace, middles[0], middles[1], autojunk=False).get_opcodes():
        old_runs.append(_run(middles[0][slice(*edges[:2])], change != "equal"))
        new_runs.append(_run(middles[1][slice(*edges[2:])], change != "equal"))
    old_runs.append(_run(old[first + len(middles[0]) :], False))
    new_runs.append(_run(new[first + len(middles[1]) :], False))
    return old_runs, new_runs, len(start) if before != after else 0


def _run(tokens: list[str], changed: bool) -> Stretch:
    """A change of nothing but white space is drawn as open boxes, or it could not be seen."""
    text = "".join(tokens)
    return Stretch("\u2423" * len(text) if changed and text.isspace() else one_line(text), changed)


def excerpt(runs: Iterable[Stretch], most: int, centre: int | None = None) -> Passage:
    """Keeps `most` characters around `centre`, or else around the first mark. Ellipses show the cuts."""
    runs = [run for run in runs if run.text]
    whole = "".join(run.text for run in runs)
    if centre is None:
        first = next((index for index, run in enumerate(runs) if run.marked), 0)
        centre = sum(len(run.text) for run in runs[:first])
    start = max(0, min(centre - most // 3, len(whole) - most))
    end = start + most
    if start:  # cut between words where possible
        start = max(start, whole.find(" ", start, centre) + 1)
    if end < len(whole) and (space := whole.rfind(" ", end - most // 6, end)) > centre:
        end = space
    kept, position = [Stretch("\u2026")] if start else [], 0
    for text, marked in runs:
        if part := text[max(0, start - position) : max(0, end - position)]:
            kept.append(Stretch(part, marked))
        position += len(text)
    return [*kept, Stretch("\u2026")] if end < len(whole) else kept

"""Writes a text again without some of its units."""

from collections.abc import Sequence

from whyword.text.units import words


def without(text: str, places: Sequence[tuple[int, int]], kept: Sequence[bool]) -> str:
    """Returns the text with only the kept units. `places` are the units' sorted (start, end) offsets.

    Of the gaps around deleted units the longest stays, so that a line break outlives a space.
    """
    if all(kept):
        return text
    pieces: list[str] = []
    gaps: list[str] = []
    end = 0
    for (start, stop), keeps in zip(places, kept, strict=True):
        gaps.append(text[end:start])
        end = stop
        if keeps:
            pieces += [_gap(pieces[-1], gaps, text[start:stop]) if pieces else gaps[0], text[start:stop]]
            gaps = []
    return "".join([*pieces, text[end:]]) if pieces else ""


def _gap(before: str, gaps: list[str], after: str) -> str:
    if "".join(gaps).strip():  # text that belongs to no unit always stays
        return "".join(gaps)
    if any(gaps) or len(gaps) == 1:
        return max(gaps, key=lambda gap: (gap.count("\n"), len(gap)))
    would_join = len(list(words(before[-1] + after[0], token_edges=[1]))) == 1
    return " " if would_join else ""

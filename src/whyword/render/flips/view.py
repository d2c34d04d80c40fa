"""What the pictures of flips say, for the terminal and for HTML alike. Every result is safe to print."""

from collections.abc import Iterator, Sequence

import regex

from whyword.records.flips import Edit, Flip, Flips
from whyword.render.formatting import counted, one_line, shortened

_LONGEST_WHOLE = 400  # characters; of a longer text, only the surroundings of the marked words are shown
_SURROUNDINGS = 60

_Piece = tuple[str, str]  # a text and its kind: "plain", "focus", "deleted" or "inserted"


def prediction(record: Flips) -> str:
    """Names the output for the original text."""
    if record.labels is not None:
        return one_line(", ".join(record.labels)) or "no label"
    word = record.text[slice(*record.focus)] if record.focus and not record.traits.answers else None
    return (f'"{shortened(one_line(word))}" as ' if word else "") + _output(record, record)


def change(record: Flips, flip: Flip) -> str:
    """Names the output for the edited text."""
    if flip.labels is None:
        return _output(record, flip)
    verb = "gains" if flip.label in flip.labels else "loses"
    return f"{verb} {_output(record, flip)}, giving {one_line(', '.join(flip.labels)) or 'no label'}"


def size(flip: Flip) -> str:
    return counted(len(flip.edits), "edit")


def texts(record: Flips, flip: Flip | None = None) -> Iterator[tuple[str, list[_Piece]]]:
    """Yields the name and the pieces of each original text, or of each text that the flip edits."""
    for segment, text in enumerate(record.texts):
        edits = [edit for edit in flip.edits if edit.segment == segment] if flip else []
        if text and (edits or flip is None):
            name = record.traits.segment_name(segment, len(record.texts)) if any(record.texts[1:]) else ""
            yield name, _pieces(text, edits, None if segment else record.focus)


def verdict(record: Flips) -> str:
    """Says what the search showed, and which flags would take it further."""
    found, can_replace = finding(record), not record and not record.search.fill_model
    if can_go_on(record):
        other = ", or name a --fill-model to try replacements" * can_replace
        return f"{found} Raise --max-calls to look further{other}."
    return found + " Name a --fill-model to try replacements too." * can_replace


def can_go_on(record: Flips) -> bool:
    """Tells whether more calls could find a flip, or a shorter one."""
    return not (record[0].shortest if record else record.search.exhausted)


def finding(record: Flips) -> str:
    """Says whether the first flip is proved to be the shortest, or else how far the search looked."""
    search = record.search
    edit = "possible edit" if search.replacements else "deletion"
    tried = {0: f"Not every single {edit} was tried", 1: f"Every single {edit} was tried"}.get(
        search.complete, f"Every set of up to {search.complete} {edit}s was tried"
    )
    unchecked = (
        f" A flip of {search.unchecked} edits is left out, because the calls ran out before each was shown "
        "to be needed."
        if search.unchecked
        else ""
    )
    if record and record[0].shortest:
        fewer = len(record[0].edits) - 1
        reason = f"every set of up to {fewer} {edit}s" if fewer > 1 else f"every single {edit}"
        return f"No flip is shorter: {reason} was tried." if fewer else "No flip can be shorter."
    if record:
        return f"A shorter flip may exist. {tried}.{unchecked}"
    goal = f"flip to {one_line(record.target)}" if record.target else "flip"
    if search.exhausted:
        return f"There is no {goal}: every set of {edit}s that leaves a word in the text was tried."
    larger = f", and some sets of up to {search.largest}" if search.largest > max(1, search.complete) else ""
    return f"No {goal} was found. {tried}{larger}.{unchecked}"


def cost(record: Flips) -> str:
    search = record.search
    parts = [f"{search.calls:,} of {counted(search.max_calls, 'call')}"]
    if search.guide:
        parts[0] += f", {search.guide_calls:,} of them for the guide ({one_line(search.guide)})"
    parts.append(f"{counted(search.words, 'word')} to edit")
    if search.fill_model:
        parts.append(f"{counted(search.replacements, 'replacement')} from {one_line(search.fill_model)}")
    return "; ".join(parts) + "."


def _output(record: Flips, of: Flips | Flip) -> str:
    if record.traits.answers:
        return f'"{one_line(of.label)}" (probability {of.probability:.3g})'
    return f"{one_line(of.label)} {of.probability:.4f}"


def _pieces(text: str, edits: Sequence[Edit], focus: tuple[int, int] | None) -> list[_Piece]:
    marks = [(edit.start, edit.end, "deleted", edit.replacement) for edit in edits]
    if not (marks := sorted([*marks, (*focus, "focus", "")] if focus else marks)):
        return [(shortened(one_line(text), _LONGEST_WHOLE), "plain")]
    pieces, reached, is_long = [], 0, len(text) > _LONGEST_WHOLE
    for start, end, kind, replacement in marks:
        pieces.append((_plain(text[reached:start], is_long, reached > 0, True), "plain"))
        pieces += [(one_line(text[start:end]), kind), (one_line(replacement), "inserted")]
        reached = end
    pieces.append((_plain(text[reached:], is_long, True, False), "plain"))
    return [piece for piece in pieces if piece[0]]


def _plain(text: str, is_long: bool, keeps_start: bool, keeps_end: bool) -> str:
    """Returns the text between two marks. In a long text, an ellipsis stands for what is far from both."""
    if not is_long or len(text) <= _SURROUNDINGS * (keeps_start + keeps_end + 1):
        return one_line(text)
    start = regex.sub(r"(?<=\s)\S{1,20}$", "", text[:_SURROUNDINGS]) if keeps_start else ""
    end = regex.sub(r"^\S{1,20}(?=\s)", "", text[-_SURROUNDINGS:]) if keeps_end else ""
    return one_line(f"{start}\u2026{end}")

"""Draws the training rows behind predictions for a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from whyword.records.explanation import Unit
from whyword.records.influence import Influence
from whyword.render.console import capture, open_console
from whyword.render.formatting import number, one_line, printable
from whyword.render.influence import view
from whyword.text.segments import Texts

_MOST_CHARACTERS = 200  # of a text
_MOST_WORDS = 6
_SCORE_WIDTH = 9


def as_text(records: Sequence[Influence]) -> str:
    common, others = view.warnings(records)
    parts: list[RenderableType] = []
    for record, own in zip(records, others, strict=True):
        parts += [*_parts(record, with_id=len(records) > 1), *_warnings(own), ""]
    parts += [Text(f"{view.source(records[0])} {view.ESTIMATES}", "dim"), *_warnings(common)]
    return capture(open_console(), parts)


def _warnings(messages: Sequence[str]) -> list[Text]:
    return [Text(f"Warning: {printable(message)}") for message in messages]


def _parts(record: Influence, with_id: bool) -> Iterator[RenderableType]:
    if with_id:
        yield Text(f"Text {one_line(str(record.id))}", "bold underline")
    yield from _texts(record, record.texts, record.words)
    if record.error is not None:
        yield Text(f"Error: {printable(record.error)}")
        return
    yield Text.assemble("Target  ", (view.prediction(record), "bold"))
    for title, rows in view.sides(record):
        yield ""
        yield Text(title + ("" if rows else ": none"), "bold")
        for row in rows:
            shared = ", ".join(view.named(row.shared)[:_MOST_WORDS])
            yield Text.assemble(
                f"{number(row.score):>{_SCORE_WIDTH}}  ",
                (view.label(row), "bold"),
                (f"  id {one_line(str(row.id))}", "dim"),
                f"  shares: {shared}" if shared else "",
            )
            for text in _texts(record, row.texts, row.shared):
                yield Padding.indent(text, _SCORE_WIDTH + 2)


def _texts(record: Influence, texts: Texts, words: Sequence[Unit]) -> Iterator[Text]:
    for pieces in view.pieces(record, texts, words, _MOST_CHARACTERS):
        yield Text.assemble(*((text, "" if strength is None else "underline") for text, strength in pieces))

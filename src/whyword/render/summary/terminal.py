"""Draws a summary for a terminal."""

from collections.abc import Iterator

import regex
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from whyword.records.word_summary import Section, Summary, Word
from whyword.render.console import capture, open_console
from whyword.render.formatting import number, one_line
from whyword.render.summary import view

_CONTEXT = 14  # the fewest characters that an example keeps on each side of its word


def as_text(summary: Summary) -> str:
    return capture(open_console(), _parts(summary))


def _parts(summary: Summary) -> Iterator[RenderableType]:
    for section in summary.sections:
        yield Text.assemble((view.heading(section), "bold"), f": {view.count(section)}")
        yield Text(view.source(section), "dim")
        for title, words in view.sides(section):
            yield ""
            yield Text(title, "bold")
            yield _table(section, words) if words else view.no_words(summary)
        yield ""
    yield Text(view.HOW_TO_READ, "dim")


def _table(section: Section, words: list[Word]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for name in ("mean", "interval", "texts"):
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("word", overflow="fold")
    table.add_column("example", overflow="fold", ratio=1)
    for word in words:
        quote = word.examples[0]
        before = regex.sub(rf"^.+\s(?=.{{{_CONTEXT},}}$)", "\u2026", one_line(quote.before))
        after = regex.sub(rf"(?<=^.{{{_CONTEXT},}})\s.+", "\u2026", one_line(quote.after))
        example = Text.assemble(before, (view.unit(section, quote.word), "bold"), after)
        if quote.part and not section.part:
            example.append(f" ({quote.part})", "dim")
        text = view.unit(section, word.word)
        table.add_row(number(word.mean), view.interval(word), f"{word.texts:,}", text, example)
    return table

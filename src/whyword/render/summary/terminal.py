"""Draws a summary for a terminal."""

from collections.abc import Iterator, Sequence

import regex
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from whyword.records.word_summary import Quote, Section, Summary, Word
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
        if notes := view.left_out(section, summary.min_count):
            yield Text(notes, "dim")
        for title, words, note in view.tables(section):
            yield ""
            yield Text(title, "bold")
            if words:
                yield _table(section, words)
            if note:
                yield Text(note, "dim")
        yield ""
    yield Text(" ".join(view.how_to_read(summary)), "dim")
    if any(section.rare_words for section in summary.sections):
        yield Text(f"To include rare words, use {view.FOR_RARE_WORDS}.", "dim")
    if summary.failed:
        yield view.failures(summary)


def _table(section: Section, words: Sequence[Word]) -> Table:
    """A phrase needs the room of an example, so its last column is what its words score apart."""
    are_phrases = bool(view.apart(words[0]))
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("phrase" if are_phrases else "word", overflow="fold")
    for name in ("strength", "mean", "interval", "texts"):
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("apart" if are_phrases else "example", overflow="fold")
    for word in words:
        figures = number(word.strength), number(word.mean), view.interval(word), f"{word.texts:,}"
        last = view.apart(word) or _example(section, word.examples[0])
        table.add_row(view.unit(section, word.word), *figures, last)
    return table


def _example(section: Section, quote: Quote) -> Text:
    before = regex.sub(rf"^.+\s(?=.{{{_CONTEXT},}}$)", "\u2026", one_line(quote.before))
    after = regex.sub(rf"(?<=^.{{{_CONTEXT},}})\s.+", "\u2026", one_line(quote.after))
    example = Text.assemble(before, (view.unit(section, quote.word), "bold"), after)
    if quote.part and not section.part:
        example.append(f" ({one_line(quote.part)})", "dim")
    return example

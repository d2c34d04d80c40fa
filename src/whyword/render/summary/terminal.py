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
        if notes := " ".join(view.left_out(section, summary.min_count)):
            yield Text(notes, "dim")
        for title, words in view.tables(section):
            yield ""
            yield Text(title, "bold")
            yield _table(section, words) if words else view.no_words(summary)
        yield ""
    yield Text(" ".join(view.how_to_read(summary)), "dim")
    if summary.failed:
        yield view.failures(summary)


def _table(section: Section, words: Sequence[Word]) -> Table:
    are_phrases = bool(view.apart(words[0]))
    table = Table(box=None, pad_edge=False, header_style="dim")
    for name in ("strength", "mean", "interval", "texts", *["apart"] * are_phrases):
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("phrase" if are_phrases else "word", overflow="fold")
    table.add_column("example", overflow="fold", ratio=1)
    for word in words:
        figures = [number(word.strength), number(word.mean), view.interval(word), f"{word.texts:,}"]
        figures += [view.apart(word)] * are_phrases
        table.add_row(*figures, view.unit(section, word.word), _example(section, word.examples[0]))
    return table


def _example(section: Section, quote: Quote) -> Text:
    before = regex.sub(rf"^.+\s(?=.{{{_CONTEXT},}}$)", "\u2026", one_line(quote.before))
    after = regex.sub(rf"(?<=^.{{{_CONTEXT},}})\s.+", "\u2026", one_line(quote.after))
    example = Text.assemble(before, (view.unit(section, quote.word), "bold"), after)
    if quote.part and not section.part:
        example.append(f" ({quote.part})", "dim")
    return example

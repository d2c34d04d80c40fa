"""The headings, tables and quotations from which an audit is drawn in a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from whyword.render.audit import quotes, tables

Parts = Iterator[RenderableType]


def section(title: str, *contents: tables.AuditTable, summary: str = "", terms: str = "") -> Parts:
    yield ""
    yield Text.assemble((title, "bold underline"), f"  {summary}")
    if terms:
        yield Text(terms, "dim")
    for content in contents:
        yield from _table(content) if content.rows else ()


def _table(content: tables.AuditTable) -> Parts:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for index, heading in enumerate(content.headings):
        table.add_column(heading, justify="left" if index < content.names else "right", overflow="fold")
    for row in content.rows:
        table.add_row(*(Text.assemble(c.text, (c.interval and f" {c.interval}", "dim")) for c in row))
    yield Padding.indent(table, 2)
    if content.note:
        yield Padding.indent(Text(content.note, "dim"), 2)


def quoted_row(quote: quotes.QuotedRow) -> Table:
    """Double brackets surround what is marked, so that it shows without colour."""
    lines = [
        Text.assemble(*((f"[[{text}]]", "bold") if marked else text for text, marked in passage))
        for passage in quote.passages
    ]
    table = hanging("> ", *lines)
    table.add_row("", Text(quote.caption, "dim"))
    return table


def hanging(lead: str, *lines: Text) -> Table:
    """Puts `lead` before each line, and indents whatever wraps."""
    table = Table.grid()
    table.add_column(no_wrap=True, min_width=len(lead))
    table.add_column(overflow="fold")
    for line in lines:
        table.add_row(lead, line)
    return table

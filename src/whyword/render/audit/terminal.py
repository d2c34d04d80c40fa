"""Draws an audit for a terminal, readable with or without colour."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from whyword.records.audit import Audit
from whyword.records.audit_parts import Detail
from whyword.render.audit import quotes, tables, wording
from whyword.render.audit.formatting import name, sentences
from whyword.render.console import capture, open_console
from whyword.render.formatting import counted

_MOST_ROWS, _MOST_ERRORS, _MOST_WORDS = 6, 3, 4
_MOST_EDITS = 20
_LONGEST_QUOTE = 150
_WITH_TWO_EXAMPLES = 2  # the first findings show two examples, and the rest one

_Parts = Iterator[RenderableType]


def as_text(audit: Audit, warnings: bool = True) -> str:
    return capture(open_console(), _parts(audit, warnings))


def _parts(audit: Audit, warnings: bool) -> _Parts:
    yield Text(wording.headline(audit), "bold")
    yield from _findings(audit)
    yield from _scores(audit)
    yield from _weaknesses(audit)
    if audit.versus:
        both = tables.overrides_under_both(audit, _MOST_ROWS), tables.changes(audit, _MOST_ROWS)
        yield from _section("Versus", *both, summary=wording.versus(audit.versus))
    if audit.errors:
        yield from _section("Most confident errors")
        for position in audit.errors[:_MOST_ERRORS]:
            yield from _error(audit.details[position], audit.method)
    if notes := wording.left_out(audit):
        yield from _section("Left out")
        yield from (_hanging("- ", Text(note)) for note in notes)
    if warnings and audit.warnings:
        yield ""
        yield from (Text.assemble(("Warning: ", "bold"), note) for note in wording.notes(audit.warnings))


def _findings(audit: Audit) -> _Parts:
    yield from _section("Findings", summary="" if audit.findings else wording.NO_FINDINGS)
    margin = len(f"{len(audit.findings)}. ")
    for number, finding in enumerate(audit.findings, 1):
        yield from [""] * (number > 1)
        yield _hanging(f"{number}. ".rjust(margin), Text(sentences(finding["text"])))
        if finding["advice"]:
            yield Padding.indent(Text(sentences(finding["advice"]), "bold"), margin)
        count = 2 if number <= _WITH_TWO_EXAMPLES else 1
        for quote in quotes.of_finding(audit, finding, count, _LONGEST_QUOTE):
            yield Padding.indent(_quote(quote), margin)


def _scores(audit: Audit) -> _Parts:
    if audit.classes is None:
        yield from _section("Predictions", tables.predictions(audit, _MOST_ROWS))
        return
    yield from _section("Classes", tables.classes(audit, _MOST_ROWS), terms=wording.CLASSES)
    if (table := tables.confusions(audit, _MOST_ROWS)).rows:
        yield from _section("Confusion", table, terms=wording.confusion(audit) if audit.multi_label else "")


def _weaknesses(audit: Audit) -> _Parts:
    if audit.shortcuts is not None:
        table = tables.shortcuts(audit, _MOST_ROWS)
        terms = f"{wording.OVERRIDES} {wording.REPAIRS}" if audit.shortcuts else ""
        yield from _section("Shortcuts", table, summary=wording.shortcuts_tried(audit), terms=terms)
    if audit.strong_phrases and not audit.shortcuts:
        table = tables.strong_phrases(audit, _MOST_ROWS)
        yield from _section("Strong phrases", table, summary=wording.STRONG, terms=wording.OVERRIDES)
    if audit.slices is not None:
        yield from _section(
            "Weak slices", tables.slices(audit, _MOST_ROWS), summary=wording.slices_tried(audit)
        )
    if audit.brittleness:
        yield from _section("Brittleness", tables.brittleness(audit, _MOST_EDITS), terms=wording.BRITTLENESS)
    if audit.suspects:
        summary = f"{counted(len(audit.suspects), 'row')}. Save the audit as .csv for a table to relabel."
        yield from _section("Suspect labels", summary=summary)


def _error(detail: Detail, method: str) -> _Parts:
    yield _quote(quotes.of_row(detail, most=_LONGEST_QUOTE))
    if "explanation" in detail:
        view = quotes.as_view(detail, detail["explanation"], method)
        sign = 1 if detail["explanation"]["target"] in detail["predicted"] or not view.signed else -1
        words = [name(piece.text) for piece in view.strongest(sign)[:_MOST_WORDS]]
        question = quotes.question(detail)
        yield Padding.indent(Text.assemble(f"{question}: ", (", ".join(words) or "no word", "bold")), 2)


def _section(title: str, *contents: tables.AuditTable, summary: str = "", terms: str = "") -> _Parts:
    yield ""
    yield Text.assemble((title, "bold underline"), f"  {summary}")
    if terms:
        yield Text(terms, "dim")
    for content in contents:
        yield from _table(content) if content.rows else ()


def _table(content: tables.AuditTable) -> _Parts:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for index, heading in enumerate(content.headings):
        table.add_column(heading, justify="left" if index < content.names else "right", overflow="fold")
    for row in content.rows:
        table.add_row(*(Text.assemble(c.text, (c.interval and f" {c.interval}", "dim")) for c in row))
    yield Padding.indent(table, 2)
    if content.note:
        yield Padding.indent(Text(content.note, "dim"), 2)


def _quote(quote: quotes.QuotedRow) -> Table:
    """Double brackets surround what is marked, so that it shows without colour."""
    lines = [
        Text.assemble(*((f"[[{text}]]", "bold") if marked else text for text, marked in passage))
        for passage in quote.passages
    ]
    table = _hanging("> ", *lines)
    table.add_row("", Text(quote.caption, "dim"))
    return table


def _hanging(lead: str, *lines: Text) -> Table:
    """Puts `lead` before each line, and indents whatever wraps."""
    table = Table.grid()
    table.add_column(no_wrap=True, min_width=len(lead))
    table.add_column(overflow="fold")
    for line in lines:
        table.add_row(lead, line)
    return table

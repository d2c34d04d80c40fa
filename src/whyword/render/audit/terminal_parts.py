"""The parts that all kinds of audit share in a terminal: findings, instructions, tables and quotations."""

from collections.abc import Callable, Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from whyword.records.audit import Audit
from whyword.records.audit_parts import Finding
from whyword.render.audit import prompt, quotes, tables, wording
from whyword.render.audit.formatting import sentences

LONGEST_QUOTE = 150
_WITH_TWO_EXAMPLES = 2  # the first findings show two examples, and the rest one
_MOST_INSTRUCTIONS, _LONGEST_INSTRUCTION = 40, 60

Parts = Iterator[RenderableType]
QuotesOf = Callable[[Audit, Finding, int, int], list[quotes.QuotedRow]]  # takes a count of rows, and a length


def findings(audit: Audit, quotes_of: QuotesOf) -> Parts:
    yield from section("Findings", summary="" if audit.findings else wording.NO_FINDINGS)
    margin = len(f"{len(audit.findings)}. ")
    for number, finding in enumerate(audit.findings, 1):
        yield from [""] * (number > 1)
        yield hanging(f"{number}. ".rjust(margin), Text(sentences(finding["text"])))
        if finding["advice"]:
            yield Padding.indent(Text(sentences(finding["advice"]), "bold"), margin)
        if status := wording.status_of(audit, finding):
            line = (
                "With the second model: ",
                (status["status"], "bold"),
                f" {wording.measure(status)}".rstrip(),
            )
            yield Padding.indent(Text.assemble(*line), margin)
        count = 2 if number <= _WITH_TWO_EXAMPLES else 1
        for quote in _quotes(audit, finding, count, quotes_of):
            yield Padding.indent(quoted_row(quote), margin)


def _quotes(audit: Audit, finding: Finding, count: int, quotes_of: QuotesOf) -> list[quotes.QuotedRow]:
    if finding["kind"] in ("instruction", "prompt"):
        index = finding["index"]
        evidence = audit.instructions[index]["evidence"] if audit.instructions and index is not None else []
        return [prompt.quoted_row(row, LONGEST_QUOTE) for row in evidence[:count]]
    return quotes_of(audit, finding, count, LONGEST_QUOTE)


def instructions(audit: Audit) -> Parts:
    if not (audit.prompt and audit.instructions):
        return
    table = prompt.table(audit, _MOST_INSTRUCTIONS, _LONGEST_INSTRUCTION)
    yield from section("Instructions", table, terms=prompt.terms(audit))
    offer = audit.prompt["offer"]
    for title, text in prompt.offered_texts(audit, offer) if offer and offer["verdict"] != "worse" else ():
        yield from section(title)
        yield Padding.indent(Text(text), 2)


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

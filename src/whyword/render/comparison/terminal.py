"""Draws a comparison for a terminal, readable with or without colour."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text

from whyword.records.comparison import Comparison
from whyword.render.comparison import view
from whyword.render.comparison.advice import SAME_FLAGS, Advice, advice
from whyword.render.comparison.view import BEST, CHANCE, CHEAPEST, TIED, Estimate, Report, Scoreboard, wrapped
from whyword.render.console import capture, open_console
from whyword.render.formatting import printable

_SIGNS = {
    BEST: ("*", "best"),
    TIED: ("=", "tied with the best: these examples do not show it to be worse"),
    CHEAPEST: ("$", "cheapest of those"),
    CHANCE: ("!", f"{CHANCE}, a control that ranks the words at random"),
}
_GAP = "  "
_LABEL_WIDTH = 26


@dataclass(frozen=True)
class _Column:
    heading: list[str]
    cells: list[str]
    right: bool = False

    @property
    def width(self) -> int:
        return max(map(cell_len, [*self.heading, *self.cells]))

    def padded(self, text: str) -> str:
        padding = " " * (self.width - cell_len(text))
        return padding + text if self.right else text + padding


def as_text(comparison: Comparison, warnings: bool = True) -> str:
    console = open_console()
    return capture(console, _lines(Report(comparison), console.width, warnings), wrap=False)


def _lines(report: Report, width: int, warnings: bool) -> Iterator[Text]:
    for name, fact in report.facts.items():
        yield from _paragraph(fact, width, lead=f"{name:<9}")
    tables = [section for section in report.sections if section.rows]
    for section in tables:
        yield from _heading(section.title)
        for definition in section.definitions:
            yield from _paragraph(definition, width, "dim")
        if section.ranking:
            yield from _paragraph(section.scoring, width, "dim")
        yield from _tables(section, width, with_cost=bool(section.ranking) or section is tables[0])
    yield Text()
    for note in _notes(report):
        yield from _paragraph(note, width, "dim")
    if report.shortened:
        yield from _heading("Full specs")
    for _, spec in report.shortened:
        for index, line in enumerate(wrapped(spec, width - 4)):
            yield Text(("    " if index else "") + line, "dim")
    for message in report.comparison.warnings if warnings else ():
        yield Text()
        yield from _paragraph(printable(message), width, lead="Warning: ")
    for section in report.sections:
        if section.summary:
            yield from _heading(f"Verdict on {section.title.lower()}")
            yield from _paragraph(section.summary, width)
    if chosen := advice(report):
        yield from _advice(chosen, width)


def _advice(chosen: Advice, width: int) -> Iterator[Text]:
    """The advice comes last, where it stays in view. The command is not wrapped, so that it can be copied."""
    yield from _heading("What to do")
    yield from _paragraph(chosen.headline, width, "bold")
    yield from _paragraph(chosen.reason, width)
    yield from _paragraph(chosen.cost, width)
    if chosen.command:
        yield from [Text(), Text(f"  {chosen.command}", "bold cyan"), Text()]
        yield from _paragraph(SAME_FLAGS, width)
    yield from _paragraph(chosen.patent, width)


def _notes(report: Report) -> Iterator[str]:
    used = {mark for section in report.sections for row in section.rows for mark in row.marks}
    yield from (f"{sign} {meaning}" for mark, (sign, meaning) in _SIGNS.items() if mark in used)
    if any(row.get("low") is not None for row in report.comparison.rows):
        yield "Brackets hold 95% intervals." + (f" {view.TIES}" if used else "")
    if any(method.passes is not None for method in report.methods):
        yield view.COSTS


def _heading(title: str) -> list[Text]:
    return [Text(), Text(title, "bold underline")]


def _paragraph(text: str, width: int, style: str = "", lead: str = "") -> Iterator[Text]:
    for index, line in enumerate(wrapped(text, width - len(lead)) if text or lead else ()):
        yield Text.assemble((" " * len(lead) if index else lead, "bold"), (line, style))


def _tables(section: Scoreboard, width: int, with_cost: bool) -> Iterator[Text]:
    """Splits the columns over as many tables as the width requires. Each repeats the methods' names."""
    columns = _columns(section, with_cost)
    signs = ["".join(_SIGNS[mark][0] for mark in row.marks) for row in section.rows]
    margin = max(map(len, signs)) + any(signs)
    room = max(_LABEL_WIDTH, width // 3)
    labels = [wrapped(row.method.label, room) for row in section.rows]
    names = [
        [sign.ljust(margin) + label[0], *(" " * (margin + 1) + line for line in label[1:])]
        for sign, label in zip(signs, labels, strict=True)
    ]
    first = _Column([" " * margin + "method"], [line for name in names for line in name])
    groups: list[list[_Column]] = []
    for column in columns:
        if not groups or first.width + sum(len(_GAP) + c.width for c in [*groups[-1], column]) > width:
            groups.append([])
        groups[-1].append(column)
    for group in groups:
        yield Text()
        table = [first, *group]
        for line in range(-max(len(column.heading) for column in table), 0):
            cells = (c.padded(c.heading[line] if -line <= len(c.heading) else "") for c in table)
            yield Text(_GAP.join(cells).rstrip(), "bold")
        yield Text(_GAP.join("-" * column.width for column in table), "dim")
        for index, (row, name) in enumerate(zip(section.rows, names, strict=True)):
            style = "bold cyan" if row.leads else "dim" if CHANCE in row.marks else ""
            numbers = (column.padded(column.cells[index]) for column in group)
            yield Text(_GAP.join([first.padded(name[0]), *numbers]).rstrip(), style)
            yield from (Text(line, style) for line in name[1:])


def _columns(section: Scoreboard, with_cost: bool) -> list[_Column]:
    rows, columns = section.rows, []
    if section.ranking:
        columns.append(_Column(["score"], _cells([row.score for row in rows])))
    if with_cost and any(row.method.passes is not None for row in rows):
        for index, title in enumerate(["passes", "seconds"]):
            columns.append(_Column([title], [row.method.costs[index] for row in rows], right=True))
    for index, metric in enumerate(section.metrics):
        cells = _cells([row.cells[index] for row in rows])
        heading = wrapped(metric.label, max(20, *map(len, cells)))
        columns.append(_Column([*heading, *filter(None, [metric.direction]), section.count(index)], cells))
    return columns


def _cells(estimates: list[Estimate | None]) -> list[str]:
    means = [estimate.value if estimate else view.MISSING for estimate in estimates]
    width = max(map(len, means))
    return [
        f"{mean:>{width}} {estimate.interval if estimate else ''}".rstrip()
        for mean, estimate in zip(means, estimates, strict=True)
    ]

"""Draws an audit for a terminal, readable with or without colour."""

from rich.padding import Padding
from rich.text import Text

from whyword.records.audit import Audit
from whyword.records.audit_parts import Detail
from whyword.render.audit import quotes, tables, wording
from whyword.render.audit.formatting import name
from whyword.render.audit.logs import terminal as log_terminal
from whyword.render.audit.terminal_parts import (
    LONGEST_QUOTE,
    Parts,
    findings,
    hanging,
    instructions,
    quoted_row,
    section,
)
from whyword.render.console import capture, open_console
from whyword.render.formatting import counted

_MOST_ROWS, _MOST_ERRORS, _MOST_WORDS = 6, 3, 4
_MOST_EDITS = 20


def as_text(audit: Audit, warnings: bool = True) -> str:
    return capture(open_console(), _parts(audit, warnings))


def _parts(audit: Audit, warnings: bool) -> Parts:
    if audit.log:
        yield from log_terminal.parts(audit, audit.log)
    else:
        yield Text(wording.headline(audit), "bold")
        yield from findings(audit, quotes.of_finding)
    yield from instructions(audit)
    if not audit.is_of_answers:
        yield from _scores(audit)
        yield from _weaknesses(audit)
    if audit.versus:
        both = tables.overrides_under_both(audit, _MOST_ROWS), tables.changes(audit, _MOST_ROWS)
        yield from section("Versus", *both, summary=wording.versus(audit.versus))
    if audit.errors:
        yield from section("Most confident errors")
        for position in audit.errors[:_MOST_ERRORS]:
            yield from _error(audit.details[position], audit.method)
    if notes := wording.left_out(audit):
        yield from section("Left out")
        yield from (hanging("- ", Text(note)) for note in notes)
    if warnings and audit.warnings:
        yield ""
        yield from (Text.assemble(("Warning: ", "bold"), note) for note in wording.notes(audit.warnings))


def _scores(audit: Audit) -> Parts:
    if audit.classes is None:
        yield from section("Predictions", tables.predictions(audit, _MOST_ROWS))
        return
    yield from section("Classes", tables.classes(audit, _MOST_ROWS), terms=wording.CLASSES)
    if (table := tables.confusions(audit, _MOST_ROWS)).rows:
        yield from section("Confusion", table, terms=wording.confusion(audit) if audit.multi_label else "")


def _weaknesses(audit: Audit) -> Parts:
    if audit.shortcuts is not None:
        table = tables.shortcuts(audit, _MOST_ROWS)
        terms = f"{wording.OVERRIDES} {wording.REPAIRS}" if audit.shortcuts else ""
        yield from section("Shortcuts", table, summary=wording.shortcuts_tried(audit), terms=terms)
    if audit.strong_phrases and not audit.shortcuts:
        table = tables.strong_phrases(audit, _MOST_ROWS)
        yield from section("Strong phrases", table, summary=wording.STRONG, terms=wording.OVERRIDES)
    if audit.slices is not None:
        yield from section(
            "Weak slices", tables.slices(audit, _MOST_ROWS), summary=wording.slices_tried(audit)
        )
    if audit.brittleness:
        yield from section("Brittleness", tables.brittleness(audit, _MOST_EDITS), terms=wording.BRITTLENESS)
    if audit.suspects:
        summary = f"{counted(len(audit.suspects), 'row')}. Save the audit as .csv for a table to relabel."
        yield from section("Suspect labels", summary=summary)
    if audit.training:
        summary = f"{wording.training(audit.training)} --suspects FILE.csv writes them all, to relabel."
        yield from section("Suspect training rows", summary=summary)
        for row in audit.training["suspects"][:_MOST_ERRORS]:
            yield quoted_row(quotes.of_training_suspect(row, LONGEST_QUOTE))


def _error(detail: Detail, method: str) -> Parts:
    yield quoted_row(quotes.of_row(detail, most=LONGEST_QUOTE))
    if "explanation" in detail:
        view = quotes.as_view(detail, detail["explanation"], method)
        sign = 1 if detail["explanation"]["target"] in detail["predicted"] or not view.signed else -1
        words = [name(piece.text) for piece in view.strongest(sign)[:_MOST_WORDS]]
        question = quotes.question(detail)
        yield Padding.indent(Text.assemble(f"{question}: ", (", ".join(words) or "no word", "bold")), 2)
    for row in detail.get("taught_by", ())[:1]:
        teacher = quotes.of_training_row(row, "", LONGEST_QUOTE)
        yield Padding.indent(quoted_row(teacher._replace(caption=f"taught most by {teacher.caption}")), 2)

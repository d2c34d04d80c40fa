"""The table from each kind of record to its pictures."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from whyword.errors import InputError
from whyword.records.explanation import Explanation
from whyword.records.files import json_line, json_lines
from whyword.records.influence import Influence
from whyword.records.record import Record
from whyword.render import html, study
from whyword.render.audit import page as audit_page
from whyword.render.audit import spreadsheet as audit_spreadsheet
from whyword.render.audit import terminal as audit_terminal
from whyword.render.comparison import advice, charts, examples
from whyword.render.comparison import terminal as comparison_terminal
from whyword.render.comparison import view as comparison_view
from whyword.render.explanation import page, spreadsheet, terminal
from whyword.render.flips import terminal as flips_terminal
from whyword.render.flips import view as flips_view
from whyword.render.influence import terminal as influence_terminal
from whyword.render.influence import view as influence_view
from whyword.render.keywords import figure as keywords_figure
from whyword.render.keywords import terminal as keywords_terminal
from whyword.render.summary import terminal as summary_terminal
from whyword.render.summary import view as summary_view
from whyword.render.training import terminal as training_terminal
from whyword.render.training.figure import loss_curves

FIGURES = ".png", ".svg"
DRAWINGS = ".html", *FIGURES  # the endings of files that are only for looking at
_FOR_REPORTS = {"view": comparison_view, "advising": advice, "charts": charts, "examples": examples}


class Pictures(NamedTuple):
    """How one kind is drawn. `files` has a function for each ending. None from it means no picture."""

    terminal: Callable[[Any], str]
    notebook: Callable[[Any], str] | None
    files: Mapping[str, Callable[[Any], str | bytes | None]]


def _from_templates(
    kind: str,
    as_text: Callable[[Any], str],
    others: Mapping[str, Callable[[Any], str]],
    **helpers: ModuleType,
) -> Pictures:
    """Returns the pictures of a kind whose templates need only the `record` and some modules."""
    files = {".html": lambda record: html.fill(f"{kind}/page.html", record=record, **helpers), **others}
    return Pictures(as_text, lambda record: html.notebook(kind, record=record, **helpers), files)


def _figures(draw: Callable[..., bytes | None]) -> dict[str, Callable[[Any], bytes | None]]:
    return {ending: partial(draw, image_format=ending[1:]) for ending in FIGURES}


def _explanations_figure(explanations: list[Explanation], image_format: str) -> bytes:
    from whyword.render.explanation.figure import draw  # Matplotlib is an extra

    return draw(explanations, image_format)


def _training_figure(record: dict[str, Any], image_format: str) -> bytes:
    return loss_curves({Path(record["base"]).name: [record["epochs"]]}, image_format)


def _json(record: Record) -> str:
    return json_lines([record])


def _json_of_list(records: list[Record]) -> str:
    """Returns one record as an object, and several as an array."""
    return _json(records[0]) if len(records) == 1 else "[" + ",\n".join(map(json_line, records)) + "]\n"


# Explanations and influences are drawn from a list. A study and a training are drawn from their dictionaries.
PICTURES = {
    "explanation": Pictures(
        terminal.as_text,
        page.fragment,
        {
            ".html": page.page,
            ".jsonl": json_lines,
            ".csv": spreadsheet.table,
            **_figures(_explanations_figure),
        },
    ),
    "comparison": _from_templates(
        "comparison", comparison_terminal.as_text, {".json": _json}, **_FOR_REPORTS
    ),
    "audit": Pictures(
        audit_terminal.as_text,
        audit_page.fragment,
        {".html": audit_page.page, ".json": _json, ".csv": audit_spreadsheet.table},
    ),
    "flips": _from_templates("flips", flips_terminal.as_text, {".json": _json}, view=flips_view),
    "influence": _from_templates(
        "influence",
        influence_terminal.as_text,
        {".json": _json_of_list, ".jsonl": json_lines},
        view=influence_view,
    ),
    "summary": _from_templates("summary", summary_terminal.as_text, {}, view=summary_view),
    "keywords": Pictures(keywords_terminal.as_text, None, _figures(keywords_figure.draw)),
    "study": Pictures(
        lambda record: study.as_text(record).rstrip("\n"),
        None,
        {".html": study.as_html, **_figures(study.metric_curves)},
    ),
    "training": Pictures(training_terminal.as_text, None, _figures(_training_figure)),
}


def draw(record: Record, place: str) -> str:
    """Returns the record's picture for the "terminal" or for a "notebook"."""
    picture: Callable[[Any], str] | None = getattr(PICTURES[record.kind], place)
    return picture([record] if isinstance(record, Explanation | Influence) else record) if picture else ""


def content(kind: str, record: Any, ending: str) -> bytes:
    """Returns what a file with that ending holds. Raises InputError if the record has no such picture."""
    files = PICTURES[kind].files
    if ending not in files or (drawn := files[ending](record)) is None:
        others = [each for each in files if each in DRAWINGS and (each in FIGURES) != (ending in FIGURES)]
        raise InputError(f"This record cannot be drawn as {ending}. Use {' or '.join(others)}.")
    return drawn.encode() if isinstance(drawn, str) else drawn

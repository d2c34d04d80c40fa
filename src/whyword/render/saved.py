"""Chooses how each kind of saved record is printed, and in which files it can be drawn."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

from whyword.errors import InputError
from whyword.records.explanation import Explanation
from whyword.records.keyword_report import KeywordReport
from whyword.records.saved import Saved, Study, Training
from whyword.records.word_summary import Summary
from whyword.render import output, study
from whyword.render.explanation import batch
from whyword.render.explanation.terminal import as_text as explanations_as_text
from whyword.render.keywords import figure as keyword_figure
from whyword.render.keywords.terminal import as_text as keywords_as_text
from whyword.render.summary.formats import as_html as summary_as_html
from whyword.render.training.figure import loss_curves
from whyword.render.training.terminal import as_text as training_as_text

PAGE, FIGURES = (".html",), (".png", ".svg")
_Draw = Callable[[str], bytes]  # from a file's ending to its content


def passages(saved: Saved) -> Iterator[str]:
    """Yields what a terminal shows, in pieces, so that a long file starts to print at once."""
    match saved:
        case list():
            rows = _rows(saved)
            for row in rows:
                heading = f"id {str(row[0].id)!r}\n" if len(rows) > 1 and row[0].id is not None else ""
                yield heading + explanations_as_text(row) + "\n" * (row is not rows[-1])
        case KeywordReport():
            yield keywords_as_text(saved)
        case Training(record):
            yield training_as_text(record)
        case Study(record):
            yield study.as_text(record).rstrip("\n")
        case _:
            yield str(saved)


def picture(saved: Saved, ending: str) -> bytes:
    """Returns the content of a file with that ending. Raises InputError if the record has no such picture."""
    drawings = _drawings(saved)
    if ending not in drawings:
        raise InputError(f"This record cannot be drawn as {ending}. Use {' or '.join(drawings)}.")
    return drawings[ending](ending)


def _drawings(saved: Saved) -> dict[str, _Draw]:
    match saved:
        case list():
            drawings = _for_each(PAGE + FIGURES, lambda ending: output.content(saved, ending))
            if len(rows := _rows(saved)) > 1:
                drawings[".html"] = lambda _: "".join([batch.head(), *map(batch.entry, rows)]).encode()
            return drawings
        case Summary():
            return _for_each(PAGE, lambda _: summary_as_html(saved).encode())
        case KeywordReport():
            return _for_each(FIGURES, lambda ending: keyword_figure.draw(saved, ending[1:]))
        case Training(record):
            history = {Path(record["base"]).name: [record["epochs"]]}
            return _for_each(FIGURES, lambda ending: loss_curves(history, ending[1:]))
        case Study(record):
            plots = FIGURES if any(row["epoch"] and row["mean"] is not None for row in record["rows"]) else ()
            return _for_each(PAGE, lambda _: study.as_html(record).encode()) | _for_each(
                plots, lambda ending: study.metric_curves(record, ending[1:]) or b""
            )
        case _:
            return _for_each(PAGE, lambda ending: output.content(saved, ending))


def _for_each(endings: tuple[str, ...], draw: _Draw) -> dict[str, _Draw]:
    return dict.fromkeys(endings, draw)


def _rows(explanations: list[Explanation]) -> list[list[Explanation]]:
    """Groups the consecutive explanations of one row of input, which may have several methods or targets."""
    return [list(row) for _, row in groupby(explanations, key=lambda e: (e.id, e.text, e.text_pair))]

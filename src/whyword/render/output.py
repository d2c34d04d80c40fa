"""Saves explanations, a comparison, an audit or flips to a file, and checks a destination beforehand."""

import json
import os
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

from whyword.errors import InputError, reporting_os_errors, unknown
from whyword.records.audit import Audit
from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.records.files import json_line, json_lines, write
from whyword.records.flips import Flips
from whyword.records.reading import Results
from whyword.render import SIGNATURE
from whyword.render.audit.page import page as audit_page
from whyword.render.audit.spreadsheet import table as table_to_relabel
from whyword.render.comparison.page import page as report
from whyword.render.explanation import spreadsheet
from whyword.render.explanation.page import page
from whyword.render.flips.page import page as flips_page

_ENDINGS = ".html", ".jsonl", ".csv", ".png", ".svg"
COMPARISON_ENDINGS = ".html", ".json"
FLIPS_ENDINGS = ".html", ".json"
AUDIT_ENDINGS = ".html", ".json", ".csv"
_RECORD_ENDINGS: dict[type, Sequence[str]] = {
    Comparison: COMPARISON_ENDINGS,
    Flips: FLIPS_ENDINGS,
    Audit: AUDIT_ENDINGS,
}


def save(
    explanations: Explanation | Iterable[Explanation] | Comparison | Audit | Flips,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> None:
    """Writes a page (.html), records (.jsonl), a table (.csv) or a figure (.png, .svg), by the ending.

    A comparison is written as a report (.html) or as its record (.json). So are flips, and an audit,
    whose .csv is the table of its suspect labels.

    Consecutive explanations of one text stand side by side in a page or a figure. An existing file is
    replaced if it is empty or a picture that whyword drew, and otherwise only with `overwrite=True`.

    Raises:
        InputError: The path cannot be written.
    """
    path = Path(path)
    results: Results
    if isinstance(explanations, Audit | Comparison | Flips):
        results = explanations
        check_destination(path, overwrite, _RECORD_ENDINGS[type(results)])
    else:
        check_destination(path, overwrite)
        results = [explanations] if isinstance(explanations, Explanation) else list(explanations)
        if not results or not all(isinstance(explanation, Explanation) for explanation in results):
            raise InputError("There is nothing to save. Give one or more results of explain or explain_many.")
    write(path, content(results, path.suffix.lower()))


def content(results: Results, ending: str) -> bytes:
    """Returns what a file with that ending holds. The ending must be one that the results can have."""
    match results, ending:
        case list() as explanations, _:
            return _explanations_content(explanations, ending)
        case Audit() as audit, _:
            return _audit_content(audit, ending).encode()
        case Comparison() as comparison, ".html":
            return report(comparison).encode()
        case Flips() as flips, ".html":
            return flips_page(flips).encode()
    assert isinstance(results, Comparison | Flips)
    return (json_line(results) + "\n").encode()


def check_destination(path: Path, overwrite: bool, endings: Sequence[str] = _ENDINGS) -> None:
    """Raises InputError if the path cannot or must not be written. Call it before any slow work."""
    ending = path.suffix.lower()
    if ending not in endings:
        raise unknown("file ending", ending, endings)
    if ending in (".png", ".svg") and find_spec("matplotlib") is None:
        raise InputError("PNG and SVG need Matplotlib. Install it with: pip install matplotlib")
    with reporting_os_errors("write", path, "Choose another place."):
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(f"The folder {str(path.parent)!r} is missing or read-only. Choose another.")
        if path.exists() and not path.is_file():
            raise InputError(f"{str(path)!r} is not a regular file. Choose another name.")
        if path.exists() and not overwrite and not _is_replaceable(path):
            raise InputError(f"{str(path)!r} exists. Choose another, or use --overwrite (overwrite=True).")


def _is_replaceable(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(2048)
    return not head or (SIGNATURE.encode() in head and path.suffix.lower() in (".html", ".png", ".svg"))


def _audit_content(audit: Audit, ending: str) -> str:
    if ending == ".json":
        return json.dumps(audit.to_dict(), allow_nan=False) + "\n"
    return audit_page(audit) if ending == ".html" else table_to_relabel(audit)


def _explanations_content(explanations: list[Explanation], ending: str) -> bytes:
    if ending == ".jsonl":
        return json_lines(explanations).encode()
    if ending == ".csv":
        return spreadsheet.table(explanations).encode()
    if ending == ".html":
        return page(explanations).encode()
    from whyword.render.explanation.figure import draw  # Matplotlib is an extra

    return draw(explanations, ending.lstrip("."))

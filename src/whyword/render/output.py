"""Saves the library's results to a file, and checks a destination beforehand."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from whyword.errors import InputError, reporting_os_errors, unknown
from whyword.records.audit import Audit
from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.records.files import write
from whyword.records.flips import Flips
from whyword.records.influence import Influence
from whyword.render import SIGNATURE
from whyword.render.pictures import DRAWINGS, FIGURES, PICTURES, content
from whyword.render.plotting import require_matplotlib

_ENDINGS, COMPARISON_ENDINGS, FLIPS_ENDINGS, AUDIT_ENDINGS = (
    list(PICTURES[kind].files) for kind in ("explanation", "comparison", "flips", "audit")
)


def save(
    explanations: Explanation
    | Iterable[Explanation]
    | Influence
    | Sequence[Influence]
    | Comparison
    | Audit
    | Flips,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> None:
    """Writes a page (.html), records (.jsonl), a table (.csv) or a figure (.png, .svg), by the ending.

    A comparison is written as a report (.html) or as its record (.json). So are flips, and an audit,
    whose .csv is the table of its suspect labels. The results of `influence` go to .html, .json or .jsonl.

    Consecutive explanations of one text stand side by side in a page or a figure. An existing file is
    replaced if it is empty or a picture that whyword drew, and otherwise only with `overwrite=True`.

    Raises:
        InputError: The path cannot be written.
    """
    path = Path(path)
    first = explanations[0] if isinstance(explanations, list | tuple) and explanations else explanations
    is_whole = isinstance(explanations, Audit | Comparison | Flips)
    listed_type = Influence if isinstance(first, Influence) else Explanation
    kind = getattr(explanations, "kind", "") if is_whole else listed_type.kind
    check_destination(path, overwrite, list(PICTURES[kind].files))
    record = explanations if is_whole else _listed(explanations, listed_type)
    write(path, content(kind, record, path.suffix.lower()))


def _listed(records: Any, wanted: type[Explanation | Influence]) -> list[Any]:
    listed = [records] if isinstance(records, wanted) else list(records)
    if not listed or not all(isinstance(each, wanted) for each in listed):
        raise InputError("There is nothing to save. Give one or more results of explain, or of influence.")
    return listed


def check_destination(path: Path, overwrite: bool, endings: Sequence[str] = _ENDINGS) -> None:
    """Raises InputError if the path cannot or must not be written. Call it before any slow work."""
    ending = path.suffix.lower()
    if ending not in endings:
        raise unknown("file ending", ending, endings)
    if ending in FIGURES:
        require_matplotlib()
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
    return not head or (SIGNATURE.encode() in head and path.suffix.lower() in DRAWINGS)

"""`read`, the library's function from a saved file to the results that it holds."""

import json
import os
from collections.abc import Callable
from io import StringIO
from pathlib import Path
from typing import Any, TypeVar

from whyword.errors import InputError, first_line
from whyword.records.audit import Audit
from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.records.files import explanations_in, opened
from whyword.records.flips import Flips

Results = list[Explanation] | Comparison | Audit | Flips
_Record = TypeVar("_Record")

_REMEDY = "Give the .jsonl file of explanations, or the .json file of a comparison, an audit or flips."


def read(path: str | os.PathLike[str]) -> list[Explanation] | Comparison | Audit | Flips:
    """Reads a file that whyword wrote: a list of explanations, a comparison, an audit or flips.

    The content decides which it is, whatever the file's ending. torch is not imported.

    Raises:
        InputError: The file cannot be read, or holds none of those.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read takes a file's path, not a {type(path).__name__}. {_REMEDY}")
    # Path.expanduser raises for an unknown user.
    return read_with(Path(os.path.expanduser(path)), results_in)  # noqa: PTH111


def read_with(path: Path, parse: Callable[[Any], _Record]) -> _Record | list[Explanation]:
    """Gives a file's JSON document to `parse`. A file with a document on each line holds explanations."""
    with opened(path) as file:
        content = file.read()
    if not (start := content.lstrip()[:1]) or start not in "{[":
        raise InputError(f"{str(path)!r} {'holds no JSON records' if start else 'is empty'}. {_REMEDY}")
    try:
        document = json.loads(content)
    except (RecursionError, ValueError) as error:
        has_lines = path.suffix.lower() == ".jsonl" or str(error).startswith("Extra data")
        if not has_lines:
            raise InputError(
                f"{str(path)!r} is not valid JSON ({first_line(error):.200}). Restore it, or write it again."
            ) from error
        return list(explanations_in(StringIO(content), path))
    try:
        return parse(document)
    except InputError as error:
        raise InputError(f"{str(path)!r}: {error}") from error


def results_in(document: Any) -> Results:
    # An explanation may have keys of the user's own, so its own keys are looked for first.
    match document:
        case list():
            return list(map(Explanation.from_dict, document))
        case {"units": _} | {"error": str()}:
            return [Explanation.from_dict(document)]
        case {"confusion": _}:
            return Audit.from_dict(document)
        case {"flips": _}:
            return Flips.from_dict(document)
        case {"rows": _, "examples": _}:
            return Comparison.from_dict(document)
    raise InputError(f"It is no record of an explanation, a comparison, an audit or flips. {_REMEDY}")

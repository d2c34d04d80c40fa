"""Reads any file of records, and tells the kind of a record that does not name it."""

import json
import os
from collections.abc import Callable, Container
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import Any

from whyword.errors import InputError, first_line, naming_in_errors
from whyword.records.audit import Audit
from whyword.records.comparison import Comparison
from whyword.records.explanation import Explanation
from whyword.records.files import opened, records_in
from whyword.records.flips import Flips
from whyword.records.folders import study_from_dict, training_from_dict
from whyword.records.influence import Influence
from whyword.records.keyword_report import KeywordReport
from whyword.records.word_summary import Summary

Results = list[Explanation] | list[Influence] | Comparison | Audit | Flips
RESULT_KINDS = "explanation", "comparison", "audit", "flips", "influence"  # those that `read` and `save` take

# For each kind, the function that checks a record. Explanations and influences always come in a list.
READERS: dict[str, Callable[[Any], Any]] = {
    "explanation": lambda record: [Explanation.from_dict(record)],
    "comparison": Comparison.from_dict,
    "audit": Audit.from_dict,
    "flips": Flips.from_dict,
    "influence": lambda record: [Influence.from_dict(record)],
    "summary": Summary.from_dict,
    "keywords": KeywordReport.from_dict,
    "study": study_from_dict,
    "training": training_from_dict,
}
_REMEDY = "Give the .jsonl file of explanations, or the .json file of a comparison, an audit or flips."


def read(path: str | os.PathLike[str]) -> Results:
    """Reads a file that whyword wrote: a list of explanations or influences, a comparison, an audit or flips.

    The content decides which it is, whatever the file's ending. torch is not imported.

    Raises:
        InputError: The file cannot be read, or holds none of those.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read takes a file's path, not a {type(path).__name__}. {_REMEDY}")
    # Path.expanduser raises for an unknown user.
    results: Results = read_file(Path(os.path.expanduser(path)), RESULT_KINDS)[1]  # noqa: PTH111
    return results


def read_file(path: Path, kinds: Container[str] = READERS) -> tuple[str, Any]:
    """Returns the kind of a file's record, and the record. Only those in lists come one to a line."""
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
        first = None
        with suppress(RecursionError, ValueError):
            first = json.loads(content.lstrip().partition("\n")[0])
        return _listed_type(first).kind, list(records_in(StringIO(content), path, _listed_type(first)))
    with naming_in_errors(repr(str(path))):
        return _record_in(document, kinds)


def _listed_type(first: object) -> type[Any]:
    """Returns the type of the records in a list that begins so. An explanation's "kind" may be the user's."""
    match first:
        case {"kind": Influence.kind, "indexed": _}:
            return Influence
    return Explanation


def _record_in(document: Any, kinds: Container[str]) -> tuple[str, Any]:
    if isinstance(document, list):
        listed = _listed_type(next(iter(document), None))
        return listed.kind, list(map(listed.from_dict, document))
    named = str(document.get("kind"))
    kind = _kind_by_keys(document) or named
    if named != kind and named in kinds:
        # The key "kind" may be the user's own, so it counts only if the record is a valid one of that kind.
        with suppress(InputError):
            return named, READERS[named](document)
    if kind not in kinds:
        raise InputError(f"It is no record of an explanation, a comparison, an audit or flips. {_REMEDY}")
    return kind, READERS[kind](document)


def _kind_by_keys(document: dict[str, Any]) -> str | None:
    """The first four kinds may have keys of the user's own, so their keys are looked for first."""
    match document:
        case {"units": _} | {"error": str()}:
            return "explanation"
        case {"confusion": _}:
            return "audit"
        case {"flips": _}:
            return "flips"
        case {"rows": _, "examples": _}:
            return "comparison"
        case {"sections": _}:
            return "summary"
        case {"keywords": _, "min_pmi": _}:
            return "keywords"
        case {"tables": _, "rows": _}:
            return "study"
        case {"epochs": _, "base": _} | {"finished": False}:
            return "training"
    return None

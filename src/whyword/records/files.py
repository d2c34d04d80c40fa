"""Reads and writes the files that hold records."""

import json
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TypeVar

from whyword.defaults import FORMAT
from whyword.errors import InputError, reporting_os_errors
from whyword.records.explanation import Explanation
from whyword.records.record import Record

_Kind = TypeVar("_Kind", bound=Record)

STUDY_RECORD, TRAINING_RECORD = "study.json", "training.json"


def read_explanations(path: Path) -> Iterator[Explanation]:
    """Yields the record on each line that is not empty. Raises InputError at a line that is no record."""
    with opened(path) as file:
        yield from records_in(file, path, Explanation)


@contextmanager
def opened(path: Path) -> Iterator[TextIOWrapper]:
    """Opens a file of records as text. A failure to open, read or decode it becomes an InputError."""
    try:
        with reporting_os_errors("read", path, "Check the path."), path.open("rb") as file:
            start = file.peek(2)[:2]
            # PowerShell saves redirected output as UTF-16.
            yield TextIOWrapper(file, "utf-16" if start in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError as error:
        raise InputError(
            f"{str(path)!r} is not UTF-8 text. Give a .jsonl or .json file that whyword wrote."
        ) from error


def records_in(lines: Iterable[str], path: Path, kind: type[_Kind]) -> Iterator[_Kind]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            yield kind.from_dict(json.loads(line))
        except InputError as error:
            raise InputError(f"Line {number} of {str(path)!r}: {error}") from error
        except (RecursionError, ValueError) as error:
            raise InputError(
                f"Line {number} of {str(path)!r} is not a JSON record. Give a .jsonl file with one record a "
                "line. If the run that wrote it was cut off, run it again to finish it."
            ) from error


def read_json(path: Path) -> dict[str, Any]:
    """Reads a JSON file of format 1 from a study's or a training's folder."""
    if (record := read_json_unless_damaged(path)) is None:
        raise InputError(
            f"Cannot read {str(path)!r} as a whyword record. Restore it, or choose another folder."
        )
    return record


def read_json_unless_damaged(path: Path) -> dict[str, Any] | None:
    """Returns None if the file holds no record. Raises InputError if it holds one of a newer format."""
    with reporting_os_errors("read", path, "Restore it, or choose another folder."):
        content = path.read_bytes()
    try:
        record = json.loads(content)
        version = record["format"]
        is_newer = version > FORMAT
    except (KeyError, RecursionError, TypeError, ValueError):
        return None
    if is_newer:
        raise InputError(f"{str(path)!r} has format {version}, and this whyword reads {FORMAT}. Upgrade it.")
    return dict(record) if version == FORMAT else None


def json_line(result: Record) -> str:
    # ASCII only, because some readers break lines at U+2028 and U+0085.
    return json.dumps(result.to_dict(), allow_nan=False)


def json_lines(results: Iterable[Record]) -> str:
    return "".join(json_line(result) + "\n" for result in results)


def write(path: Path, content: bytes) -> None:
    """Writes a whole file or nothing, by renaming a temporary one."""
    target = path.resolve()
    partial = target.with_name(f".whyword-{secrets.token_hex(4)}.partial")
    with reporting_os_errors("write", path, "Fix that, or choose another place."):
        try:
            partial.write_bytes(content)
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

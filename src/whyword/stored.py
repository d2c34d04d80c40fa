"""Reads a file of explanation records."""

import json
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path

from whyword.errors import InputError
from whyword.records import Explanation


def read_explanations(path: Path) -> Iterator[Explanation]:
    """One for each line that is not empty, lazily. Raises InputError at the first that is no record."""
    try:
        with path.open("rb") as file:
            start = file.peek(2)[:2]
            # PowerShell saves redirected output as UTF-16.
            encoding = "utf-16" if start in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
            for number, line in enumerate(TextIOWrapper(file, encoding), 1):
                if line.strip():
                    yield _record(line, f"Line {number} of {str(path)!r}")
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise InputError(
            f"{str(path)!r} is not UTF-8 text. Give a .jsonl file that whyword explain wrote."
        ) from error


def _record(line: str, where: str) -> Explanation:
    try:
        return Explanation.from_dict(json.loads(line))
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(
            f"{where} is not a JSON record. Give a .jsonl file with one record a line. "
            "If the run that wrote it was cut off, run it again to finish it."
        ) from error

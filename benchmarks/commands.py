"""Runs whyword's commands inside a benchmark's own process, which saves their start-up."""

import io
import json
from contextlib import redirect_stdout
from typing import Any

from whyword.cli import app

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def command(*arguments: object) -> Any:
    """Returns what the command prints with --format json."""
    with redirect_stdout(io.StringIO()) as printed:
        app([*map(str, arguments), "--format", "json"], standalone_mode=False)
    return json.loads(printed.getvalue())

"""Reads the sentences that `whyword compare` uses when it is given no data."""

import re
from importlib.resources import files

from whyword.data.example import Dataset, Example

_NOTE = (
    "The bundled sentences are model-written and model-labelled, rationales included. "
    "They show how a comparison works; judge methods on your own data, with --data."
)


def read() -> Dataset:
    lines = files("whyword.data.corpora").joinpath("sentences.txt").read_text(encoding="utf-8").splitlines()
    examples = [_example(number, *line.split("|")) for number, line in enumerate(lines, 1)]
    return Dataset(examples, "bundled sentences", notes=[_NOTE])


def _example(number: int, label: str, marked: str) -> Example:
    """Builds an example from a sentence whose rationale is in square brackets."""
    text, rationale = "", []
    for index, piece in enumerate(re.split(r"[\[\]]", marked)):
        if index % 2:
            rationale.append((0, len(text), len(text) + len(piece)))
        text += piece
    return Example(text, id=str(number), labels=[label], rationale=rationale)

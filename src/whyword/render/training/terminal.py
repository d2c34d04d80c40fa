"""Draws a training record for a terminal."""

from collections.abc import Mapping
from typing import Any

_EXTRA_ROWS = {"cross_validation": "Cross-validation", "planted": "Planted dev texts"}


def as_text(record: Mapping[str, Any]) -> str:
    """Returns a table of each epoch's losses and scores, without a final line break."""
    rows = {f"{e['epoch']:>5}{e['train_loss']:>12.4f}{e['dev_loss']:>10.4f}": e for e in record["epochs"]}
    rows |= {title: record[key] for key, title in _EXTRA_ROWS.items() if key in record}
    lines = (f"{start:<27}{row['accuracy']:>10.3f}{row['micro_f1']:>10.3f}" for start, row in rows.items())
    return "\n".join(["Epoch  Train loss  Dev loss  Accuracy  Micro-F1", *lines])

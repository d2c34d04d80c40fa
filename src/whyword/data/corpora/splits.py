"""Recognises the names of splits, and chooses one of those that a data set has."""

import re
from collections.abc import Collection
from pathlib import Path

from whyword.errors import InputError, unknown

SPLITS = {"train": "train", "dev": "dev", "val": "dev", "validation": "dev", "test": "test"}
_WITH_CONLL_NAMES = SPLITS | {"valid": "dev", "testa": "dev", "testb": "test"}


def canonical(split: str | None) -> str | None:
    if split is not None and split.lower() not in _WITH_CONLL_NAMES:
        raise unknown("split", split, SPLITS)
    return split and _WITH_CONLL_NAMES[split.lower()]


def chosen(split: str | None, present: Collection[str | None], path: Path) -> str | None:
    """Returns the requested split, or else the first of test, dev and train, or None for unsplit data."""
    ordered = [name for name in ("test", "dev", "train") if name in present]
    if split is None:
        return ordered[0] if ordered else None
    if split not in ordered:
        remedy = f"Choose from: {', '.join(ordered)}" if ordered else "Leave out --split"
        raise InputError(f"{str(path)!r} has no {split} split. {remedy}.")
    return split


def named_in(file_name: str) -> str | None:
    """Returns the split that a file's name mentions, as in esnli_train_1.csv."""
    parts = Path(file_name).stem.lower().replace("-", "_").split("_")
    return next((SPLITS[part] for part in parts if part in SPLITS), None)


def named_anywhere_in(file_name: str) -> str | None:
    """Returns the last split that a file's name or ending mentions, as in eng.testa or wnut17train.conll."""
    parts = re.findall("[a-z]+", Path(file_name).name.lower())[::-1]
    return next((_WITH_CONLL_NAMES[part] for part in parts if part in _WITH_CONLL_NAMES), None)

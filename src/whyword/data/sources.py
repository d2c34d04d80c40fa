"""`read`: the examples that `--data` names."""

from pathlib import Path

from whyword.data import sst
from whyword.data.example import Dataset
from whyword.data.layout import Layout
from whyword.errors import unknown

_SPLITS = {"train": "train", "dev": "dev", "val": "dev", "validation": "dev", "test": "test"}


def read(
    source: str | None,
    *,
    split: str | None = None,
    layout: Layout = Layout(),  # noqa: B008 (it is frozen)
    keywords: Path | None = None,
) -> Dataset:
    kind, _, path = (source or "").partition(":")
    if kind != "sst":
        raise unknown("kind of data", kind, ["sst"])
    return sst.read(Path(path), _SPLITS[split or "test"], layout.encoding)

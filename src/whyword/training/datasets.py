"""The parts of data sets that are trained and scored on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from whyword.data import sources
from whyword.data.example import Dataset, Example
from whyword.data.tables.layout import Layout
from whyword.errors import InputError

_HELD_OUT = 0.1


@dataclass(frozen=True, kw_only=True)
class Part:
    """A `[data.NAME]` table of a study. Its steps apply in the order of its fields."""

    source: str | None = None  # None is the bundled set
    split: str | None = None
    keywords: str | None = None
    layout: Layout = field(default_factory=Layout)
    exclude: list[str] = field(default_factory=list)  # parts whose texts must not be here
    distinct: bool = False
    max_words: int | None = None
    limit: int | None = None

    def read(self, excluded: Sequence[Example]) -> Dataset:
        keywords = None if self.keywords is None else Path(self.keywords)
        data = sources.read(self.source, split=self.split, layout=self.layout, keywords=keywords)
        taken, kept = {_text(example) for example in excluded}, []
        for example in data.examples:
            if _text(example) not in taken and len(example.text.split()) <= (self.max_words or np.inf):
                kept.append(example)
                taken.update([_text(example)] if self.distinct else [])
        if not kept:
            raise InputError(f"No example of {data.name} is left. Loosen exclude or max_words.")
        return replace(data, examples=sample(kept, self.limit))


def sample(examples: Sequence[Example], limit: int | None) -> list[Example]:
    """The same for every seed, so that seeds differ in training alone."""
    return [examples[i] for i in sorted(np.random.default_rng(0).permutation(len(examples))[:limit])]


def for_training(
    source: str, dev_source: str | None, layout: Layout, limit: int | None
) -> tuple[Dataset, Dataset]:
    """A public set's train and dev splits where it has them. Otherwise a tenth of the texts is held out."""
    own, was_split = _split_if_any(source, "train", layout)
    if dev_source is not None:
        dev = _split_if_any(dev_source, "dev", layout)[0]
    elif was_split:
        dev = sources.read_texts(source, "dev", layout)
    else:
        # By text, so that no copy of a held-out text is trained on.
        texts = list(dict.fromkeys(map(_text, own.examples)))
        chosen = np.random.default_rng(0).permutation(len(texts))[: max(1, round(_HELD_OUT * len(texts)))]
        held = {texts[index] for index in chosen}
        note = f"{len(held):,} of the {len(texts):,} texts are held out to score on. --dev-data names others."
        dev = Dataset([e for e in own.examples if _text(e) in held], own.name, notes=[note])
        own = replace(own, examples=[e for e in own.examples if _text(e) not in held])
    return replace(own, examples=sample(own.examples, limit)), dev


def _split_if_any(source: str, split: str, layout: Layout) -> tuple[Dataset, bool]:
    kind, path = sources.parse(source)
    is_one_file = path is not None and path.suffix.lower() in (".csv", ".txt")
    has_splits = kind is not None and not is_one_file
    return sources.read_texts(source, split if has_splits else None, layout), has_splits


def _text(example: Example) -> tuple[str, str | None]:
    return example.text, example.text_pair

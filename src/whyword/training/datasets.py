"""Chooses the examples to train on, and those to hold out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whyword.data import sources
from whyword.data.example import Dataset, Example
from whyword.data.tables.layout import Layout

_HELD_OUT = 0.1


def sample(examples: Sequence[Example], limit: int | None) -> list[Example]:
    """Draws the same examples for every seed, so that seeds differ only in the training."""
    return [examples[i] for i in sorted(np.random.default_rng(0).permutation(len(examples))[:limit])]


def for_training(
    source: str, dev_source: str | None, layout: Layout, limit: int | None
) -> tuple[Dataset, Dataset]:
    """Returns a public set's train and dev splits. Other data has a tenth of its texts held out as dev."""
    own, was_split = _split_if_any(source, "train", layout)
    if dev_source is not None:
        dev = _split_if_any(dev_source, "dev", layout)[0]
    elif was_split:
        dev = sources.read_texts(source, "dev", layout)
    else:
        # The split is by text, so that no copy of a held-out text is trained on.
        texts = list(dict.fromkeys(map(texts_of, own.examples)))
        chosen = np.random.default_rng(0).permutation(len(texts))[: max(1, round(_HELD_OUT * len(texts)))]
        held = {texts[index] for index in chosen}
        note = f"{len(held):,} of the {len(texts):,} texts are held out to score on. --dev-data names others."
        dev = Dataset([e for e in own.examples if texts_of(e) in held], own.name, notes=[note])
        own = replace(own, examples=[e for e in own.examples if texts_of(e) not in held])
    return replace(own, examples=sample(own.examples, limit)), dev


def _split_if_any(source: str, split: str, layout: Layout) -> tuple[Dataset, bool]:
    kind, path = sources.parse(source)
    is_one_file = path is not None and path.suffix.lower() in (".csv", ".txt")
    has_splits = kind is not None and not is_one_file
    return sources.read_texts(source, split if has_splits else None, layout), has_splits


def texts_of(example: Example) -> tuple[str, str | None]:
    return example.text, example.text_pair

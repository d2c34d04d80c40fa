"""Chooses the examples to train on, and those to hold out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whyword.data import sources
from whyword.data.example import Dataset, Example
from whyword.data.plain_texts import require_texts
from whyword.data.tables.labels.cells import read_together
from whyword.data.tables.layout import Layout
from whyword.errors import InputError
from whyword.text.segments import Texts

NAME_THE_LABELS = "Name their column with --label-column, or a 0/1 column for each as --label-column A,B,C."
_HELD_OUT = 0.1


def sample(examples: Sequence[Example], limit: int | None) -> list[Example]:
    """Draws the same examples for every seed, so that seeds differ only in the training."""
    return [examples[i] for i in sorted(np.random.default_rng(0).permutation(len(examples))[:limit])]


def for_training(
    source: str, dev_source: str | None, layout: Layout, limit: int | None, multi_label: bool = False
) -> tuple[Dataset, Dataset]:
    """Returns a public set's train and dev splits. Other data has a tenth of its texts held out as dev."""
    train, was_split = _split_if_any(source, "train", layout)
    if dev_source is not None or was_split:
        train, dev = labelled([train, _split_if_any(dev_source or source, "dev", layout)[0]], multi_label)
    else:
        (train,) = labelled([train], multi_label)
        # The split is by text, so that no copy of a held-out text is trained on.
        texts = list(dict.fromkeys(e.texts for e in train.examples))
        chosen = np.random.default_rng(0).permutation(len(texts))[: max(1, round(_HELD_OUT * len(texts)))]
        held = {texts[index] for index in chosen}
        note = f"{len(held):,} of the {len(texts):,} texts are held out to score on. --dev-data names others."
        dev = Dataset([e for e in train.examples if e.texts in held], train.name, notes=[note])
        train = replace(train, examples=[e for e in train.examples if e.texts not in held])
    train = replace(train, examples=sample(train.examples, limit))
    return train, dev if dev_source is None else _unseen(dev, train)


def _unseen(dev: Dataset, train: Dataset) -> Dataset:
    """Leaves out the dev texts that are trained on, unless the user asked to score on those alone."""
    trained_on = {example.texts for example in train.examples}
    unseen = [example for example in dev.examples if example.texts not in trained_on]
    if len(unseen) == len(dev.examples):
        return dev
    note = f"Dev texts left out, since they are trained on: {len(dev.examples) - len(unseen):,}."
    if not unseen:
        note = "Every dev text is trained on, so the dev scores are those of the training texts."
    return replace(dev, examples=unseen or dev.examples, notes=[*dev.notes, note])


def labelled(datasets: Sequence[Dataset], multi_label: bool) -> list[Dataset]:
    """Gives each label one spelling in all the data sets, and leaves out the rows with unknown labels.

    In a multi-label training, an empty cell in a table's column of labels says that no label applies.
    """
    for data in datasets:
        require_texts(data)
    groups, notes = read_together([data.examples for data in datasets])
    multi_label = multi_label or has_several_or_no_labels([e for examples in groups for e in examples])
    prepared = []
    for data, examples in zip(datasets, groups, strict=True):
        is_table = any(example.label_columns for example in examples)
        kept = [e for e in examples if e.is_labelled or (multi_label and (e.label_columns or not is_table))]
        told = [*data.notes, *(notes if examples != list(data.examples) else ())]
        if not kept:
            raise InputError(f"{data.name} has no labels. {NAME_THE_LABELS}")
        if len(kept) < len(examples):
            told.append(f"Rows of {data.name} left out for lack of a label: {len(examples) - len(kept):,}.")
        if empty := sum(not example.is_labelled for example in kept):
            told.append(f"Rows of {data.name} with an empty cell, to which no label applies: {empty:,}.")
        prepared.append(replace(data, examples=kept, notes=told))
    return prepared


def has_several_or_no_labels(examples: Sequence[Example]) -> bool:
    return any(example.is_labelled and len(example.labels) != 1 for example in examples)


def folds_by_text(examples: Sequence[Example], folds: int, seed: int) -> list[list[int]]:
    """Returns the positions of each fold's examples. All copies of a text are in the same fold."""
    copies: dict[Texts, list[int]] = {}
    for position, example in enumerate(examples):
        copies.setdefault(example.texts, []).append(position)
    groups = list(copies.values())
    order = np.random.default_rng(seed).permutation(len(groups))
    return [[at for index in fold for at in groups[index]] for fold in np.array_split(order, folds)]


def _split_if_any(source: str, split: str, layout: Layout) -> tuple[Dataset, bool]:
    kind, path = sources.parse(source)
    is_one_file = path is not None and path.suffix.lower() in (".csv", ".txt")
    has_splits = kind is not None and not is_one_file
    return sources.read_texts(source, split if has_splits else None, layout), has_splits

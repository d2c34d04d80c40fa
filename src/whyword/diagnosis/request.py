"""What an audit is asked to do. It is checked before the model runs, so that a mistake is found early."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from whyword.attribution.settings import Settings
from whyword.data import sources
from whyword.data.example import Dataset
from whyword.data.given import Examples, dataset_of
from whyword.data.tables.layout import Layout
from whyword.diagnosis.checks import columns
from whyword.errors import InputError, require_at_least
from whyword.evaluation.labels import with_label_columns
from whyword.model.head import Head


@dataclass(frozen=True)
class Request:
    """`columns` are those to slice by, or None for all. `kept_columns` are those that a page may show.

    `labels` gives the model's name for labels of the data.
    """

    data: Dataset
    training: Dataset | None
    settings: Settings
    columns: Sequence[str] | None
    kept_columns: Sequence[str]
    limit: int | None
    labels: Mapping[str, str]

    @classmethod
    def of(
        cls,
        data: Dataset,
        training: Dataset | None,
        settings: Settings,
        slice_columns: str | Iterable[str] | None,
        keep_columns: str | Iterable[str],
        limit: int | None,
        labels: Mapping[str, str] | None,
    ) -> Self:
        require_at_least(1, limit=limit)
        if not data.examples:
            raise InputError(
                f"There is no text to audit in {data.name}. {' '.join(data.failures[:1])}".strip()
            )
        sliced = None if slice_columns is None else columns.chosen(data.examples, slice_columns, "slice by")
        kept = dict.fromkeys([*columns.chosen(data.examples, keep_columns, "keep"), *(sliced or ())])
        return cls(data, training, settings, sliced, list(kept), limit, labels or {})

    def for_model(self, head: Head) -> Self:
        """Reads the columns that are named as the model's labels, in the data and in the training data."""

        def labelled(data: Dataset) -> Dataset:
            examples = with_label_columns(data.examples, head)
            note = "The true labels are read from the columns that are named as the model's labels."
            notes = [*data.notes, note]
            return data if examples is data.examples else replace(data, examples=examples, notes=notes)

        return replace(self, data=labelled(self.data), training=self.training and labelled(self.training))

    @property
    def has_labels(self) -> bool:
        return any(example.is_labelled for example in self.data.examples)


def read_training(source: Examples, data: Examples, layout: Layout) -> Dataset:
    """Reads the training data, which for a public set is its train split.

    A table's columns are named as the data's are. It is read with the data's other flags only if both
    files have the same ending.
    """
    paths = [os.fspath(each) if isinstance(each, str | os.PathLike) else "" for each in (source, data)]
    if not paths[0] or Path(paths[0]).suffix.lower() != Path(paths[1]).suffix.lower():
        layout = Layout(**{name: value for name, value in vars(layout).items() if name.endswith("_column")})
    try:
        is_public = paths[0] and sources.parse(paths[0])[0] is not None
        return dataset_of(source, split="train") if is_public else dataset_of(source, layout=layout)
    except InputError as error:
        raise InputError(f"In the training data: {error}") from error

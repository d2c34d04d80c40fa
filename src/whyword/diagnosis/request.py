"""What an audit is asked to do. It is checked before the model runs, so that a mistake is found early."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from whyword.attribution.settings import Settings
from whyword.data import sources
from whyword.data.example import Dataset
from whyword.data.given import Examples, dataset_of
from whyword.data.tables.layout import Layout
from whyword.diagnosis.checks import columns
from whyword.diagnosis.gates import Gates
from whyword.errors import InputError, naming_in_errors, require_at_least


class AuditRequest:
    """The arguments of `audit`, with the data read and the columns spelled as the table has them."""

    def __init__(
        self,
        data: Dataset,
        training: Dataset | None,
        settings: Settings,
        slice_columns: str | Iterable[str] | None,
        keep_columns: str | Iterable[str],
        limit: int | None,
        labels: Mapping[str, str] | None,
        *,
        prompt_only: bool = False,
        gates: Gates | None = None,
    ) -> None:
        require_at_least(1, limit=limit)
        if not data.examples:
            raise InputError(
                f"There is no text to audit in {data.name}. {' '.join(data.failures[:1])}".strip()
            )
        sliced = None if slice_columns is None else columns.chosen(data.examples, slice_columns, "slice by")
        kept = [*columns.chosen(data.examples, keep_columns, "keep"), *(sliced or ())]
        self.slice_columns, self.kept_columns = sliced, list(dict.fromkeys(kept))
        self.data, self.training, self.settings = data, training, settings
        self.limit, self.labels = limit, labels or {}
        self.prompt_only, self.gates = prompt_only, gates or Gates()


def read_training(source: Examples, data: Examples, layout: Layout) -> Dataset:
    """Reads the training data, which for a public set is its train split.

    A table's columns are named as the data's are. It is read with the data's other flags only if both
    files have the same ending.
    """
    paths = [os.fspath(each) if isinstance(each, str | os.PathLike) else "" for each in (source, data)]
    if not paths[0] or Path(paths[0]).suffix.lower() != Path(paths[1]).suffix.lower():
        layout = Layout(**{name: value for name, value in vars(layout).items() if name.endswith("_column")})
    with naming_in_errors("In the training data"):
        is_public = paths[0] and sources.parse(paths[0])[0] is not None
        return dataset_of(source, split="train") if is_public else dataset_of(source, layout=layout)

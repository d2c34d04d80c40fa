"""A list whose items lie in a temporary file, so that a long log does not fill the memory."""

import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Sequence
from typing import Any, TypeVar

from whyword.errors import reporting_os_errors

T = TypeVar("T")


class StoredList(Sequence[T]):
    """Only each item's offset stays in memory. The file has no name, and goes when the list does."""

    def __init__(self) -> None:
        self._file, self._offsets = tempfile.TemporaryFile(), array("q")  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, item: T) -> None:
        with reporting_os_errors("write in", tempfile.gettempdir(), "Make room there, or set TMPDIR."):
            self._offsets.append(self._file.seek(0, os.SEEK_END))
            pickle.dump(item, self._file)
            self._file.flush()

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        self._file.seek(self._offsets[index])
        return pickle.load(self._file)

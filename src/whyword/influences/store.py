"""Keeps the parts of an index in the user's cache, one file for each."""

import io
import os
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from whyword.errors import InputError, reporting_os_errors
from whyword.records.files import write

_REMEDY = "Set WHYWORD_CACHE to another folder."


class Store:
    """A file is written whole or not at all, and its content follows from the folder's name and its own.

    So a stopped run leaves only finished parts, and two runs can share a folder.
    """

    def __init__(self, name: str) -> None:
        import pooch  # it is slow to import

        cache = Path(os.environ.get("WHYWORD_CACHE") or pooch.os_cache("whyword")).expanduser()
        self.folder = cache / "influence" / name

    def read(self, part: str) -> Any:
        """Returns the part with its tensors mapped from the disk, or None if it is missing or cut short."""
        try:
            return torch.load(self.folder / f"{part}.pt", "cpu", weights_only=True, mmap=True)
        except (OSError, RuntimeError, UnpicklingError, ValueError):
            return None

    def keep(self, part: str, content: Any) -> Any:
        """Writes the part, and returns it as `read` does."""
        torch.save(content, buffer := io.BytesIO())
        with reporting_os_errors("keep the index in", self.folder, _REMEDY):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                write(self.folder / f"{part}.pt", buffer.getvalue())
            except InputError as error:
                raise (error.__cause__ or error) from None
        return self.read(part) or content

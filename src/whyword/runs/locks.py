"""Keeps two runs from writing to one place. The system frees a lock however its process ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import lock_descriptor

from whyword.errors import InputError, reporting_os_errors


def lock(file: IO[bytes], place: Path) -> None:
    """Locks the file until it is closed. `place` is what the error names if another run holds the lock."""
    if not lock_descriptor(file.fileno(), blocking=False):
        raise InputError(f"Another run is writing {str(place)!r}. Wait for it, or choose another name.")


@contextmanager
def own_folder(folder: Path, mark: str) -> Iterator[None]:
    """Makes the folder and locks it. It must be empty, or hold the file `mark` from an earlier run."""
    with reporting_os_errors("write in", folder, "Choose another folder."):
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / mark).exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"The folder {str(folder)!r} holds other files. Choose a new or empty one.")
        file = (folder / ".lock").open("a+b")
    with file:
        lock(file, folder)
        yield

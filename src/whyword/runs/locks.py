"""Keeps two runs from writing to one place. The system frees a lock however its process ends."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from filelock import lock_descriptor

from whyword.errors import InputError, reporting_os_errors

_PAST_ANY_CONTENT = 2**40


def lock(file: FileIO, place: Path) -> None:
    """Locks the file until it is closed. `place` is what the error names if another run holds the lock."""
    if not _acquire(file):
        raise InputError(f"Another run is writing {str(place)!r}. Wait for it, or choose another name.")


def _acquire(file: FileIO) -> bool:
    """Returns whether the lock was free.

    On Windows nobody else can read a locked byte, and filelock locks the first one, which would keep a
    browser from opening a page that is still growing. So there the locked byte lies far past the file's end.
    """
    if sys.platform == "win32":
        import msvcrt

        position = file.tell()
        file.seek(_PAST_ANY_CONTENT)
        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        finally:
            file.seek(position)
        return True
    return lock_descriptor(file.fileno(), blocking=False)


@contextmanager
def own_folder(folder: Path, mark: str) -> Iterator[None]:
    """Makes the folder and locks it. It must be empty, or hold the file `mark` from an earlier run."""
    with reporting_os_errors("write in", folder, "Choose another folder."):
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / mark).exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"The folder {str(folder)!r} holds other files. Choose a new or empty one.")
        file = FileIO(folder / ".lock", "a+")
    with file:
        lock(file, folder)
        yield

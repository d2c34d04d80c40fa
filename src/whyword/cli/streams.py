"""Sets the encoding of the standard streams, and ends the command if standard output cannot be written."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, NoReturn, TextIO

from whyword.cli.messages import tell

# Windows reports a closed pipe as an invalid argument.
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


@contextmanager
def standard_streams() -> Iterator[None]:
    """Makes redirected output UTF-8, which on Windows it is not, and guards standard output."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A terminal keeps its encoding, and gets escapes for the characters that it lacks.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    if sys.stdout is None:  # it was closed before the command began
        yield
        return
    with redirect_stdout(_GuardedOutput(sys.stdout)) as output:
        try:
            yield
        finally:
            output.flush()


class _GuardedOutput:
    """Stands in for standard output. It exits at a failed write, so that no caller blames another file."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            return self._stream.write(text)
        except OSError as error:
            self._exit(error)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._exit(error)

    def _exit(self, error: OSError) -> NoReturn:
        # Python flushes the stream again as it exits, so what is left in the buffer must have a place to go.
        with suppress(OSError), io.FileIO(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), self._stream.fileno())
        if error.errno in _CLOSED_PIPE:
            sys.exit(1)
        tell("Error", f"Cannot write to standard output: {error.strerror}. Make room, or send it elsewhere.")
        sys.exit(2)

"""Errors, warnings and progress, all on standard error."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn


def tell(kind: str, message: object) -> None:
    line = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(message))
    print(f"{kind}: {line}", file=sys.stderr)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell("Warning", record.getMessage())


@contextmanager
def warnings_to_stderr() -> Iterator[None]:
    """One line for each warning, without Python's file names and source lines."""
    logger, handler = logging.getLogger("whyword"), _Handler()
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell("Warning", message)
            yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total). The bar shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)

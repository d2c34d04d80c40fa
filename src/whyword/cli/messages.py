"""Errors, warnings and progress, all on standard error."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from time import monotonic
from typing import TYPE_CHECKING, NoReturn

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

if TYPE_CHECKING:
    from whyword.runs.runner import Runner


def tell(kind: str, message: object) -> None:
    line = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(message))
    print(f"{kind}: {line}", file=sys.stderr)


def fail(message: str) -> NoReturn:
    """Ends a command whose work is done, but not all of it well."""
    tell("Failed", message)
    raise typer.Exit(1)


def tell_outcome(saved: Iterable[object], messages: Iterable[str]) -> None:
    for path in saved:
        tell("Saved", path)
    for message in messages:
        tell("Warning", message)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell("Warning" if record.levelno > logging.INFO else "Note", record.getMessage())


@contextmanager
def warnings_to_stderr() -> Iterator[None]:
    """Prints each warning as one line, without Python's file names and source lines."""
    logger, handler = logging.getLogger("whyword"), _Handler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell("Warning", message)
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def progress_bar(title: str, counted: bool = False) -> Iterator[Callable[[float, int], None]]:
    """Gives a function of (done, total). Without a terminal, a `counted` bar prints occasional lines."""
    if not sys.stderr.isatty():
        yield _Lines(title) if counted else lambda done, total: None
        return
    count = [TextColumn("{task.completed:,.0f} of {task.fields[size]}")] if counted else []
    columns = TextColumn("{task.description}", markup=False), BarColumn(), *count, TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, speed_estimate_period=3600) as bar:
        task = bar.add_task(title, total=None, size="?")
        yield lambda done, total: bar.update(task, completed=done, total=total, size=f"{total:,}")


@contextmanager
def running(runner: "Runner", things: str) -> Iterator[None]:
    """Enters the runner, and shows a bar for each stage. Says where it resumes, and after Ctrl-C how to."""
    bars: dict[str, Callable[[float, int], None]] = {}
    states: dict[str, str] = {}

    def progress(stage: str, done: int, total: int) -> None:
        if not total:
            return
        states[stage] = f"{done:,} of {total:,} {things} are done."
        if stage not in bars:
            current_bar.close()
            if stage:
                tell(stage, f"{total:,} {things}")
            if done:
                tell("Resuming", states[stage])
            bars[stage] = current_bar.enter_context(progress_bar(stage or things.title(), counted=True))
        bars[stage](done, total)

    runner.progress = progress
    try:
        with runner, ExitStack() as current_bar:
            yield
    except KeyboardInterrupt:
        if runner.outputs:  # the count of one stage among several would mislead
            tell("Stopped", f"{states.get('', '')} Run the same command to resume.".lstrip())
        raise


class _Lines:
    """Reports progress to a log file: one line after ten seconds, and then at growing intervals."""

    def __init__(self, title: str) -> None:
        self._title, self._began, self._due = title, monotonic(), 10.0
        self._first: tuple[float, float] | None = None  # a resumed run starts partly done

    def __call__(self, done: float, total: int) -> None:
        elapsed = monotonic() - self._began
        self._first = self._first or (done, elapsed)
        if elapsed >= self._due and self._first[0] < done < total:
            left = (total - done) * (elapsed - self._first[1]) / (done - self._first[0])
            tell(self._title, f"{int(done):,} of {total:,}, about {timedelta(seconds=round(left))} left")
            self._due = elapsed + min(elapsed, 300)

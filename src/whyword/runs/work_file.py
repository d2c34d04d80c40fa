"""The hidden file beside a command's output that keeps its finished work, so that a stopped run resumes.

Each line is a JSON object with the `results` of one job, by key. The file's journal describes the run and
holds a checksum for each line.
"""

import json
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from whyword.errors import InputError, first_line
from whyword.records.audit import Audit
from whyword.records.comparison import Comparison
from whyword.render.output import save
from whyword.runs.journal import CannotResumeError, Description, Piece, locked
from whyword.runs.rechecks import ChangedModelError
from whyword.runs.runner import Runner

Report = TypeVar("Report", Audit, Comparison)


class _KeptResults(Mapping[str, Any]):
    """The results in a work file. Each is read when it is asked for, so that they do not fill the memory."""

    def __init__(self, path: Path) -> None:
        self._path, self._offsets, offset = path, dict[str, int](), 0
        self._last: tuple[int, dict[str, Any]] = -1, {}  # the line that was read last, which has many keys
        with path.open("rb") as file:
            for line in file:
                self._offsets |= dict.fromkeys(json.loads(line)["results"], offset)
                offset += len(line)

    def __getitem__(self, key: str) -> Any:
        if (offset := self._offsets[key]) != self._last[0]:
            with self._path.open("rb") as file:
                file.seek(offset)
                self._last = offset, json.loads(file.readline())["results"]
        return self._last[1][key]

    def __contains__(self, key: object) -> bool:
        return key in self._offsets

    def __iter__(self) -> Iterator[str]:
        return iter(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets)


class WorkFile:
    """Making one locks the file until the runner closes. For a runner without outputs, it keeps nothing."""

    def __init__(self, runner: Runner) -> None:
        self.runner, self._lines = runner, None
        self.kept: Mapping[str, Any] = {}  # what a stopped run left, by key
        if runner.outputs:
            output = runner.outputs[0].resolve() if runner.outputs[0].is_symlink() else runner.outputs[0]
            self._path = output.with_name(f".{output.name}.work")
            self._lines = runner.enter_context(locked(self._path, is_temporary=True))
            if not runner.overwrite:
                cause = "The work in {} cannot be resumed, because its journal is missing or damaged"
                self._lines.require_journal(cause)

    def resume(self, describe: Callable[[], Description]) -> None:
        """Reads the work of the same run. Other work, or damaged work, is an error without `overwrite`."""
        if self._lines is None:
            return
        self._run = describe()
        try:
            if not self._lines.resume(self._run, b"", b'{"results": ', lambda sketches: None):
                self._lines.begin(self._run, b"")
        except CannotResumeError as error:
            self._start_again(error, "The work in %r cannot be resumed")
        self.kept = _KeptResults(self._path)

    def keep(self, results: Mapping[str, Any]) -> None:
        if self._lines:
            self._lines.add([Piece(json.dumps({"results": results}, allow_nan=False).encode() + b"\n")])

    def finish(self, make: Callable[[], Report]) -> Report:
        """Makes the report and saves it to each output. Only then is the work discarded."""
        try:
            report = make()
        except ChangedModelError as error:
            self._start_again(error, "The model has changed since the work in %r")
            report = make()
        for output in self.runner.outputs:
            try:
                save(report, output, overwrite=self.runner.overwrite)
            except InputError as error:
                # The usual advice is to choose another name, but under that name the work would not be found.
                if isinstance(cause := error.__cause__, OSError):
                    problem = f"Cannot write {str(output)!r}: {cause.strerror or first_line(cause)}."
                else:
                    problem = f"{str(output)!r} cannot be written, or another file has taken its place."
                remedy = "The work is kept. Fix that, and run the same command."
                raise InputError(f"{problem} {remedy}") from error
        self.discard()
        return report

    def discard(self) -> None:
        if self._lines:
            os.truncate(self._path, 0)

    def _start_again(self, refusal: CannotResumeError, cause: str) -> None:
        if not (self._lines and self.runner.overwrite):
            raise refusal
        logging.getLogger("whyword").warning(f"{cause}, so --overwrite starts again.", str(self._path))
        self._lines.begin(self._run, b"")
        self.kept = {}

"""The hidden file beside a command's output that keeps its finished work, so that a stopped run resumes.

Each line is a JSON object that begins with its `format`. A comparison writes one for each group, with the
`specs` of the methods and metrics and the `results` of its instances. An audit writes one for each block of
texts. The file's journal describes the run and holds a checksum for each line.
"""

import json
import logging
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from whyword.errors import InputError
from whyword.evaluation.result import Result
from whyword.evaluation.selection import Instance
from whyword.runs.journal import Frame, Output, Piece, locked
from whyword.runs.rechecks import sketch

WORK_FORMAT = 1

Specs = Mapping[str, str]  # the full spec of each method and metric, by its name

_LOG = logging.getLogger("whyword")
_FRAME = Frame(b"", b'{"format": ')
_NEVER_COMPLETE = -1  # as a number of lines, since even the whole work is still to be saved


class WorkFile:
    def __init__(self, path: Path, lines: Output) -> None:
        self._path, self._lines = path, lines

    def start(self, run: Mapping[str, str], overwrite: bool) -> None:
        """Keeps the work of the same `run`. Other work, or damaged work, is an error without `overwrite`."""
        self._run = run = {"format of work file": str(WORK_FORMAT), **run}
        try:
            self._lines.start(run, _FRAME, _NEVER_COMPLETE, overwrite=False)
        except InputError:
            if not overwrite:
                raise
            _LOG.warning("The work in %r cannot be resumed, so --overwrite starts again.", str(self._path))
            self._lines.start(run, _FRAME, _NEVER_COMPLETE, overwrite=True)

    def start_again(self) -> None:
        _LOG.warning(
            "The model has changed since the work in %r, so --overwrite starts again.", str(self._path)
        )
        self._lines.begin(self._run, _FRAME)

    def require_journal(self) -> None:
        try:
            self._lines.require_own()
        except InputError as error:
            raise InputError(
                f"The work in {str(self._path)!r} cannot be resumed, because its journal is missing or "
                "damaged. Choose another name, or use --overwrite to start again."
            ) from error

    def results(self, instances: Sequence[Instance], specs: Specs) -> dict[Instance, Result]:
        """Returns the kept results of these instances.

        Another version of whyword may have other default methods, or cut a text into other units. A result
        that it left is then computed again.
        """
        by_key = {(instance.document, instance.case.target): instance for instance in instances}
        found, unfit = {}, set()
        for group in self.lines():
            has_specs = _agree(group["specs"], specs)
            for record in group["results"]:
                if instance := by_key.get((record["document"], record["target"])):
                    units = len(instance.case.encoded.units)
                    if has_specs and all(len(scores) == units for scores in record["scores"].values()):
                        found[instance] = Result.from_dict(record, instance)
                    else:
                        unfit.add(instance)
        if count := len(unfit - found.keys()):
            _LOG.warning("Another version of whyword scored %d examples differently. They run again.", count)
        return found

    def sketches(self, instances: Sequence[Instance]) -> Iterator[tuple[float | None, float | None]]:
        """Yields the sketch of each kept result's prediction, and that of its prediction now."""
        now = {instance.document: _sketch(instance) for instance in instances}
        for group in self.lines():
            for record in group["results"]:
                yield record.get("sketch", math.inf), now.get(record["document"])

    def add(self, results: Sequence[Result], specs: Specs) -> None:
        records = [each.to_dict() | {"sketch": _sketch(each.instance)} for each in results]
        self.append({"specs": specs, "results": records})

    def lines(self) -> Iterator[dict[str, Any]]:
        with self._path.open("rb") as file:
            yield from map(json.loads, file)

    def append(self, line: Mapping[str, Any]) -> None:
        content = json.dumps({"format": WORK_FORMAT, **line}, allow_nan=False)
        self._lines.add([Piece(content.encode() + b"\n")])

    def discard(self) -> None:
        os.truncate(self._path, 0)


@contextmanager
def beside(output: Path) -> Iterator[WorkFile]:
    """Opens and locks the output's work file. If that is empty in the end, it and its journal are removed."""
    output = output.resolve() if output.is_symlink() else output
    path, is_empty = output.with_name(f".{output.name}.work"), False
    try:
        with locked(path) as lines:
            try:
                yield WorkFile(path, lines)
            finally:
                if is_empty := not path.stat().st_size:
                    path.with_name(f".{path.name}.whyword").unlink(missing_ok=True)
    finally:
        if is_empty:  # Windows removes only a closed file
            path.unlink(missing_ok=True)


def _sketch(instance: Instance) -> float:
    return sketch(instance.case.encoded.head.probabilities(instance.logits).tolist())


def _agree(before: Specs, now: Specs) -> bool:
    """Returns whether each name had the same spec before, apart from options that were added since."""
    return all(name in before and _parts(before[name]) <= _parts(spec) for name, spec in now.items())


def _parts(spec: str) -> set[str]:
    return set(re.split("[:,]", spec))

"""Explains a whole table, here or on a cluster, into an output file that can be resumed."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from whyword.attribution import cluster
from whyword.attribution.blocks import Block, Row, explain_block, explain_rows
from whyword.attribution.cluster import Checkpoint
from whyword.attribution.explainer import Explainer, Settings
from whyword.data.tables import Table
from whyword.errors import InputError
from whyword.records.files import json_lines
from whyword.records.journal import Counts, Frame, Piece, locked
from whyword.render.explanation import batch, spreadsheet

# By the output's ending: how the file and each of its rows begin, and the function that writes a row.
OUTPUT_FORMATS: dict[str, tuple[Frame, Callable[[Row], str]]] = {
    ".jsonl": (Frame(b"", b'{"format": 1, "id": '), json_lines),
    ".csv": (Frame(spreadsheet.HEAD.encode(), b""), spreadsheet.lines),
    ".html": (Frame(batch.head().encode(), batch.OPENING.encode(), (7_375, 3_014_965_559)), batch.entry),
}


@dataclass(frozen=True)
class FileRun:
    model: Checkpoint
    settings: Sequence[Settings]  # one for each method
    workers: int | None
    scheduler: str | None

    @contextmanager
    def start(
        self, table: Table, path: Path | None, overwrite: bool
    ) -> Iterator[tuple[Counts, Iterator[list[Row]]]]:
        """Gives the running counts, which include resumed rows, and the blocks that are left.

        With a path, each block is on disk before it is yielded.
        """
        with ExitStack() as stack:
            output = None if path is None else stack.enter_context(locked(path))
            if output and not overwrite:
                output.require_own()
            classifier = self.model.load()
            explainers = [Explainer(classifier, settings) for settings in self.settings]
            on_cluster = bool(self.workers or self.scheduler)
            model = replace(self.model, digest=classifier.digest() if output or on_cluster else "")
            if output and path:
                frame, write_row = OUTPUT_FORMATS[path.suffix.lower()]
                run = {
                    "version of whyword": version("whyword"),
                    "model": f"{model.name} {model.digest}",
                    "input": table.digest,
                    "choice of settings": json.dumps([explainer.described() for explainer in explainers]),
                }
                output.start(run, frame, len(table), overwrite)
            counts = output.counts if output else Counts()
            pool = stack.enter_context(cluster.pool(self.workers, self.scheduler))

            def explain(blocks: Iterable[Block]) -> Iterator[list[Row]]:
                if on_cluster:
                    return _explain_on(pool, model, self.settings, blocks)
                return (explain_block(block, explainers) for block in blocks)

            def finished() -> Iterator[list[Row]]:
                for block in explain_rows(table, explain, all(e.is_cheap for e in explainers), counts.rows):
                    if output:
                        output.add([Piece(write_row(row).encode(), *_trouble(row)) for row in block])
                    else:
                        for row in block:
                            counts.add(*_trouble(row))
                    yield block

            yield counts, finished()


def _explain_on(
    pool: cluster.Pool, model: Checkpoint, settings: Sequence[Settings], blocks: Iterable[Block]
) -> Iterator[list[Row]]:
    for result in pool.run(partial(_job, model, settings, block) for block in blocks):
        if isinstance(result, cluster.Failure):
            raise InputError(f"A worker failed. {result.message} Run the same command to resume.")
        yield result


def _job(model: Checkpoint, settings: Sequence[Settings], block: Block) -> list[Row]:
    return explain_block(block, [Explainer(cluster.load_in_job(model), each) for each in settings])


def _trouble(row: Row) -> tuple[bool, bool]:
    """Returns whether the row has an error, and whether it has a warning."""
    return any(each.error is not None for each in row), any(each.warnings for each in row)

"""A study's folder as a whole: locks it, runs what it lacks, and keeps the study's record in it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from whyword.attribution import cluster
from whyword.defaults import FORMAT
from whyword.records.files import STUDY_RECORD, read_json, write
from whyword.records.locks import own_folder
from whyword.study.grid import Grid
from whyword.study.results import gather
from whyword.study.runner import Run
from whyword.study.shards import Store
from whyword.training.folder import require_extras


def run_study(
    grid: Grid,
    out: Path,
    workers: int | None,
    scheduler: str | None,
    progress: Callable[[str, int, int], None],
) -> tuple[dict[str, Any], int]:
    """Returns the study's record, and the number of jobs that ran."""
    if grid.trainings:
        require_extras()
    path = out / STUDY_RECORD
    with own_folder(out, STUDY_RECORD), cluster.pool(workers, scheduler) as pool:
        before = read_json(path) if path.exists() else {"format": FORMAT}
        write(path, json.dumps(before | {"finished": False}).encode())
        (run := Run(grid, Store(out, pool, progress))).complete()
        write(path, json.dumps(record := gather(run), allow_nan=False).encode())
    return record, run.store.ran

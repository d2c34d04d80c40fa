"""Completes a study's folder, and gathers its shards into the study's record."""

import json
import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

from whyword.attribution.tally import Tally
from whyword.defaults import FORMAT
from whyword.evaluation.score_table import over_runs
from whyword.records.files import STUDY_RECORD, read_json, read_json_unless_damaged, write
from whyword.records.folders import StudyRecord, fits
from whyword.runs.locks import own_folder
from whyword.study.design import published
from whyword.study.grid import Grid
from whyword.study.model_table import ModelTable
from whyword.study.shards import Store
from whyword.study.stages import StudyRun, folder_of
from whyword.training.checks import warnings_of
from whyword.training.folder import require_extras

_TRAINING = "training"  # the experiment that published accuracies are listed under


def run_study(grid: Grid, store: Store) -> dict[str, Any]:
    """Returns the study's record, after saving it. The folder stays locked until the runner closes."""
    if grid.trainings:
        require_extras()
    path = store.folder / STUDY_RECORD
    has_shards = any(any(store.folder.glob(f"shards/{stage}/*.json")) for stage in ("train", "predict"))
    store.runner.enter_context(own_folder(store.folder, "shards" if has_shards else STUDY_RECORD))
    store.runner.connect()  # an address that is wrong must leave the record as it is
    write(path, json.dumps(_earlier_record(path, has_shards) | {"finished": False}).encode())
    write(path, json.dumps(record := gather(StudyRun(grid, store)), allow_nan=False).encode())
    return record


def _earlier_record(path: Path, has_shards: bool) -> dict[str, Any]:
    """Returns what the last run left, which `study report` shows until this one ends."""
    if not path.exists():
        return {"format": FORMAT}
    if not has_shards and path.stat().st_size:  # the file may not be whyword's, so it is not replaced
        return read_json(path)
    record = read_json_unless_damaged(path)
    if record is None or (record.get("finished") is not False and not fits(StudyRecord, record)):
        logging.getLogger("whyword").warning("%r is damaged, so it is made again.", str(path))
        return {"format": FORMAT}
    return record


def gather(run: StudyRun) -> dict[str, Any]:
    study, tally = run.grid.study, Tally()
    figures = published(study)
    for name, data in run.grid.data.items():
        tally.notes += [note for note in data.notes if note not in tally.notes]
        for message in data.failures:
            tally.warn(f"Skipped in {name}", message)
    rows, summaries = [], []
    for (experiment, model, epoch), cells in run.grid.tables().items():
        table = ModelTable(run, cells, tally)
        part = study.experiments[experiment].data
        place = {"experiment": experiment, "model": model, "data": part, "epoch": epoch}
        for row in table.rows():
            key = experiment, model, str(epoch or ""), row["method"], row["metric"]
            rows.append(place | row | {"published": figures.get(key)})
        summaries.append(place | table.summary())
    failures = [*run.store.failures.values(), *filter(None, map(run.failures.get, run.grid.cells))]
    return {
        "format": FORMAT,
        "kind": "study",
        "finished": True,
        "protocol": study.protocol,
        "rows": rows,
        "tables": summaries,
        **_trainings(run, figures, tally),
        "failures": list(dict.fromkeys(failures)),
        "warnings": tally.warnings(),
    }


def _trainings(run: StudyRun, figures: dict[tuple[str, ...], Any], tally: Tally) -> dict[str, Any]:
    records: dict[str, list[dict[str, Any]]] = defaultdict(list)
    scores = []
    for (model, seed), key in run.trained.items():
        if record := run.store.get(key):
            records[model].append(record | {"seed": seed, "folder": folder_of(key)})
            for message in warnings_of(record, run.grid.trainings[model, seed]):
                tally.warn(model, message)
    for model, trainings in records.items():
        metric = "micro_f1" if trainings[0]["multi_label"] else "accuracy"
        for part in (part for part in ("cross_validation", "dev", "test", "planted") if part in trainings[0]):
            found = over_runs([record[part][metric] for record in trainings])
            figure = figures.get((_TRAINING, model, "", part, metric))
            scores.append({"model": model, "part": part, "metric": metric, **found, "published": figure})
    kept = {
        model: [{key: r[key] for key in ("seed", "folder", "epochs")} for r in trainings]
        for model, trainings in records.items()
    }
    return {"models": scores, "trainings": kept}

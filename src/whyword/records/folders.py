"""Checks and reads the records in a training's folder and in a study's."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from whyword.errors import InputError
from whyword.records.files import STUDY_RECORD, TRAINING_RECORD, read_json_unless_damaged
from whyword.records.record import content_of
from whyword.records.schemas import Number, checked


class _Scores(BaseModel):
    accuracy: Number
    micro_f1: Number


class _Epoch(_Scores):
    epoch: int
    train_loss: Number
    dev_loss: Number


class TrainingRecord(BaseModel):
    multi_label: bool
    epochs: list[_Epoch]
    examples: int
    truncated: int
    max_tokens: int | None
    dev: _Scores
    test: _Scores | None = None
    cross_validation: _Scores | None = None
    planted: _Scores | None = None


class _SavedTraining(TrainingRecord):
    base: str


class StudyRecord(BaseModel):
    finished: bool
    rows: list[dict[str, Any]]
    tables: list[dict[str, Any]]
    models: list[dict[str, Any]]
    trainings: dict[str, Any]
    failures: list[str]
    warnings: list[str]


def fits(schema: type[BaseModel], record: dict[str, Any]) -> bool:
    try:
        schema.model_validate(record)
    except ValidationError:
        return False
    return True


def training_from_dict(record: dict[str, Any]) -> dict[str, Any]:
    if record.get("finished") is False:
        raise InputError("The run has not finished. Run its command again, which resumes it.")
    checked(_SavedTraining, content_of(record, "training"))
    return record


def study_from_dict(record: dict[str, Any]) -> dict[str, Any]:
    checked(StudyRecord, content_of(record, "study"))
    return record


def record_in_folder(folder: Path) -> Path:
    for name in (STUDY_RECORD, TRAINING_RECORD):
        if (folder / name).exists():
            return folder / name
    raise InputError(
        f"The folder {str(folder)!r} has no {STUDY_RECORD} or {TRAINING_RECORD}. Give one of its files."
    )


def read_study(folder: Path) -> dict[str, Any]:
    """Returns the results of the last run that finished in a study's folder."""
    path = folder / STUDY_RECORD
    record = read_json_unless_damaged(path) if path.exists() else {}
    if record is not None and "rows" not in record:
        raise InputError(f"{str(folder)!r} holds no finished study. Run whyword study run with it as --out.")
    if record is None or not fits(StudyRecord, record):
        raise InputError(f"{str(path)!r} is damaged. Run the study again, which makes it from the shards.")
    return record

"""Tells whether the files in a study's folder are whole."""

from typing import Any

from pydantic import BaseModel, NonNegativeInt, ValidationError

from whyword.errors import InputError
from whyword.records.explanation import Explanation
from whyword.records.schemas import Number
from whyword.training.recipe import digest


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


class _TrainShard(TrainingRecord):
    digests: list[str]


class _PredictShard(BaseModel):
    instances: list[tuple[NonNegativeInt, NonNegativeInt, str | None]]
    skipped: dict[str, int]
    warnings: list[str]


class _ExplainShard(BaseModel):
    records: list[dict[str, Any]]


class _ScoreShard(BaseModel):
    values: list[Number | None]
    errors: dict[NonNegativeInt, str] = {}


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


def checksum(key: str, shard: dict[str, Any]) -> str:
    return digest([key, {name: value for name, value in shard.items() if name != "checksum"}])


def is_whole(key: str, shard: dict[str, Any], size: int) -> bool:
    """Checks a shard by its checksum. One from release 0.1.0 has none, and is checked by its shape.

    `size` is the number of epochs, examples or instances that the shard's job was given.
    """
    if "checksum" in shard:
        return bool(shard["checksum"] == checksum(key, shard))
    try:
        match key.partition("/")[0]:
            case "train":
                trained = _TrainShard.model_validate(shard)
                return len(trained.digests) == len(trained.epochs) == size
            case "predict":
                return all(document < size for document, *_ in _PredictShard.model_validate(shard).instances)
            case "explain" if "impossible" in shard:
                return isinstance(shard["impossible"], str)
            case "explain":
                records = _ExplainShard.model_validate(shard).records
                return len([Explanation.from_dict(record) for record in records]) == size
            case _:
                scored = _ScoreShard.model_validate(shard)
                return len(scored.values) == size and all(index < size for index in scored.errors)
    except (InputError, ValidationError):
        return False

"""Tells whether the files in a study's folder are whole."""

from typing import Any

from pydantic import BaseModel, NonNegativeInt, ValidationError

from whyword.errors import InputError
from whyword.records.explanation import Explanation
from whyword.records.folders import TrainingRecord
from whyword.records.schemas import Number
from whyword.training.recipe import digest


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

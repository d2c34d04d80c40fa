"""Stores a study's shards, the results of its jobs. Each is written whole or not at all."""

import json
import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from whyword.defaults import FORMAT
from whyword.errors import InputError, reporting_os_errors
from whyword.records.explanation import Explanation
from whyword.records.files import read_json, read_json_unless_damaged, write
from whyword.records.folders import TrainingRecord, fits
from whyword.records.schemas import Number
from whyword.runs.fingerprints import fingerprint
from whyword.runs.runner import Runner
from whyword.study.jobs import Shard


class ShardJob(NamedTuple):
    title: str
    keys: Sequence[str]  # of the shards that it returns
    compute: Callable[..., list[Shard] | InputError]
    reads: Sequence[str] = ()  # the keys of the shards that `compute` takes, which are read when it is due


@dataclass
class Store:
    folder: Path
    runner: Runner = field(default_factory=Runner)
    failures: dict[str, str] = field(default_factory=dict)  # by key, in this run
    ran: int = 0
    _was_damaged: dict[str, bool] = field(default_factory=dict)  # for each key that has been checked

    def due(self, keys: Collection[str], size: int) -> list[str]:
        """Returns which of one job's shards to compute: the missing ones, or all if one was damaged.

        A job's shards share batches, and only the same batches give a damaged shard's last digits again.
        `size` is the number of epochs, examples or instances that the job is given.
        """
        for key in keys:
            if key not in self._was_damaged:
                self._was_damaged[key] = self._has(key) and self._discard_if_damaged(key, size)
        is_damaged = any(self._was_damaged[key] for key in keys)
        return [key for key in keys if is_damaged or not self._has(key)]

    def get(self, key: str) -> Shard | None:
        return read_json(self._path(key)) if self._has(key) else None

    def complete(self, stage: str, jobs: Iterable[ShardJob]) -> None:
        """Runs each job that has a shard to compute, once. Only this process writes shards."""
        due, done = list({tuple(job.keys): job for job in jobs if job.keys}.values()), list[ShardJob]()
        calls = (partial(job.compute, *map(self.get, job.reads)) for job in due)
        finished = self.runner.run(calls, lambda: len(done), len(due), stage, on_failure=lambda error: error)
        for result, job in zip(finished, due, strict=True):
            done.append(job)
            if isinstance(result, InputError):
                self.failures |= dict.fromkeys(job.keys, f"{job.title} failed. {result}")
                continue
            for key, shard in zip(job.keys, result, strict=True):
                if not self._has(key):
                    self._put(key, {"format": FORMAT, **shard})
            self.ran += 1

    def _discard_if_damaged(self, key: str, size: int) -> bool:
        shard = read_json_unless_damaged(path := self._path(key))
        if is_damaged := shard is None or not _is_whole(key, shard, size):
            logging.getLogger("whyword").warning("%r is damaged, so it is computed again.", str(path))
            with reporting_os_errors("remove", path, "Remove it yourself."):
                path.unlink()
        return is_damaged

    def _put(self, key: str, shard: Shard) -> None:
        with reporting_os_errors("write in", self.folder, "Make room."):
            self._path(key).parent.mkdir(parents=True, exist_ok=True)
        shard = json.loads(json.dumps(shard, allow_nan=False))  # the checksum is of what will be read back
        write(self._path(key), json.dumps(shard | {"checksum": fingerprint([key, shard])}).encode())

    def _has(self, key: str) -> bool:
        return self._path(key).exists()

    def _path(self, key: str) -> Path:
        return self.folder / "shards" / f"{key}.json"


def _is_whole(key: str, shard: Shard, size: int) -> bool:
    """Checks a shard by its checksum. One from release 0.1.0 has none, and is checked by its shape."""
    if "checksum" in shard:
        return bool(shard.pop("checksum") == fingerprint([key, shard]))

    def checked(name: str, kind: Any, default: object = None) -> Any:
        return TypeAdapter(kind).validate_python(shard.get(name, default))

    try:
        match key.partition("/")[0]:
            case "train":
                digests = checked("digests", list[str])
                return fits(TrainingRecord, shard) and len(digests) == len(shard["epochs"]) == size
            case "predict":
                checked("skipped", dict[str, int])
                checked("warnings", list[str])
                instances = checked("instances", list[tuple[NonNegativeInt, NonNegativeInt, str | None]])
                return all(document < size for document, *_ in instances)
            case "explain" if "impossible" in shard:
                return isinstance(shard["impossible"], str)
            case "explain":
                return len(list(map(Explanation.from_dict, checked("records", list[dict[str, Any]])))) == size
            case _:
                values = checked("values", list[Number | None])
                errors = checked("errors", dict[NonNegativeInt, str], {})
                return len(values) == size and all(index < size for index in errors)
    except (InputError, ValidationError):
        return False

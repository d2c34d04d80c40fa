"""Stores a study's shards, the results of its jobs. Each is written whole or not at all."""

import json
import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from whyword.defaults import FORMAT
from whyword.errors import reporting_os_errors
from whyword.records.files import read_json, read_json_unless_damaged, write
from whyword.runs.cluster import Failure, Pool
from whyword.study.damage import checksum, is_whole
from whyword.study.jobs import Shards

StageProgress = Callable[[str, int, int], None]  # a stage, its jobs done, its jobs in all


class Job(NamedTuple):
    title: str
    keys: Sequence[str]  # of the shards that it gives
    make: Callable[[], Callable[[], Shards]]  # called only when the job is due, since it may be large


@dataclass
class Store:
    folder: Path
    pool: Pool
    progress: StageProgress
    failures: dict[str, str] = field(default_factory=dict)  # by key, in this run
    ran: int = 0
    _checked: set[str] = field(default_factory=set)
    _damaged: set[str] = field(default_factory=set)

    def discard_if_damaged(self, key: str, size: int) -> None:
        """Removes a damaged shard, so that its job runs again. `size` is as in `is_whole`."""
        if key not in self._checked and self.has(key):
            shard = read_json_unless_damaged(path := self._path(key))
            if shard is None or not is_whole(key, shard, size):
                logging.getLogger("whyword").warning("%r is damaged, so it is computed again.", str(path))
                with reporting_os_errors("remove", path, "Remove it yourself."):
                    path.unlink()
                self._damaged.add(key)
        self._checked.add(key)

    def due(self, keys: Collection[str]) -> set[str]:
        """Returns which of one job's shards to compute: the missing ones, or all if one was damaged.

        A job's shards share batches, and only the same batches give a damaged shard's last digits again.
        """
        return {key for key in keys if not self.has(key)} if self._damaged.isdisjoint(keys) else set(keys)

    def has(self, key: str) -> bool:
        return self._path(key).exists()

    def get(self, key: str) -> dict[str, Any] | None:
        return read_json(self._path(key)) if self.has(key) else None

    def complete(self, stage: str, jobs: Iterable[Job]) -> None:
        """Runs each job that lacks a shard, once. Only this process writes shards."""
        missing = list({tuple(job.keys): job for job in jobs if not all(map(self.has, job.keys))}.values())
        results = self.pool.run(make() for _, _, make in missing)
        for done, (title, keys, _) in enumerate(missing):
            self.progress(stage, done, len(missing))
            if isinstance(result := next(results), Failure):
                self.failures |= dict.fromkeys(keys, f"{title} failed. {result.message}")
                continue
            for key, shard in result.items():
                if not self.has(key):
                    self._put(key, {"format": FORMAT, **shard})
            self.ran += 1

    def _put(self, key: str, shard: dict[str, Any]) -> None:
        with reporting_os_errors("write in", self.folder, "Make room."):
            self._path(key).parent.mkdir(parents=True, exist_ok=True)
        shard = json.loads(json.dumps(shard, allow_nan=False))  # the checksum is of what will be read back
        write(self._path(key), json.dumps(shard | {"checksum": checksum(key, shard)}).encode())

    def _path(self, key: str) -> Path:
        return self.folder / "shards" / f"{key}.json"

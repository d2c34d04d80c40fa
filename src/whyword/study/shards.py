"""Stores a study's shards, the results of its jobs. Each is written whole or not at all."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from whyword.attribution.cluster import Failure, Pool
from whyword.defaults import FORMAT
from whyword.errors import reporting_os_errors
from whyword.records.files import read_json, write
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
                with reporting_os_errors("write in", self.folder, "Make room."):
                    self._path(key).parent.mkdir(parents=True, exist_ok=True)
                write(self._path(key), json.dumps({"format": FORMAT, **shard}, allow_nan=False).encode())
            self.ran += 1

    def _path(self, key: str) -> Path:
        return self.folder / "shards" / f"{key}.json"

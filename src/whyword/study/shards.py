"""A study's folder. A shard that exists is done, since each is written by an atomic rename."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from whyword.attribution.cluster import Failure, Pool
from whyword.errors import InputError
from whyword.records.explanation import FORMAT
from whyword.records.files import read_json, write
from whyword.study.jobs import Shards

Job = tuple[
    str, Sequence[str], Callable[[], Callable[[], Shards]]
]  # a title, its shards' keys, and its maker


@dataclass
class Store:
    folder: Path
    pool: Pool
    progress: Callable[[str, int, int], None]  # a stage, its jobs done, its jobs in all
    failures: dict[str, str] = field(default_factory=dict)  # by key, in this run
    ran: int = 0

    def has(self, key: str) -> bool:
        return self._path(key).exists()

    def get(self, key: str) -> dict[str, Any] | None:
        return read_json(self._path(key)) if self.has(key) else None

    def complete(self, stage: str, jobs: Iterable[Job]) -> None:
        """Runs each job that lacks a shard, once. Only this process writes shards."""
        missing = list({tuple(job[1]): job for job in jobs if not all(map(self.has, job[1]))}.values())
        results = self.pool.run(make() for _, _, make in missing)
        for done, (title, keys, _) in enumerate(missing):
            self.progress(stage, done, len(missing))
            if isinstance(result := next(results), Failure):
                self.failures |= dict.fromkeys(keys, f"{title} failed. {result.message}")
                continue
            for key, shard in result.items():
                try:
                    self._path(key).parent.mkdir(parents=True, exist_ok=True)
                except OSError as error:
                    raise InputError(
                        f"Cannot write in {str(self.folder)!r}: {error.strerror}. Make room."
                    ) from error
                write(self._path(key), json.dumps({"format": FORMAT, **shard}, allow_nan=False).encode())
            self.ran += 1

    def _path(self, key: str) -> Path:
        return self.folder / "shards" / f"{key}.json"

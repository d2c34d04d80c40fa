"""The runner, which takes the jobs of `explain`, `compare`, `audit` and `study` here or to a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from whyword.errors import InputError
from whyword.model.classifier import Classifier
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.cluster import Cluster, attempt

T = TypeVar("T")

Progress = Callable[[str, int, int], None]  # a stage, how many of its things are done, and how many it has

MOST_FAILED_CALLS = 10  # of a user's function in a row. So many are an outage, and no fault of the texts


class Runner(ExitStack):
    """One run of a command. Leaving its context closes its cluster and its files.

    A job is a function without arguments. For a cluster it is pickled, so it holds a `Checkpoint` in place of
    the model. The work is kept as it goes only if there are `outputs`.
    """

    def __init__(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        outputs: Sequence[Path] = (),
        overwrite: bool = False,
    ) -> None:
        super().__init__()
        self._workers, self._scheduler, self.outputs, self.overwrite = workers, scheduler, outputs, overwrite
        self.is_inline = workers is None and scheduler is None
        self.progress: Progress = lambda stage, done, total: None
        self._cluster: Cluster | None = None
        if workers is not None and scheduler is not None:
            raise InputError(
                "--workers starts a cluster here, and --scheduler joins yours. Give one of them."
            )
        if not self.is_inline and find_spec("distributed") is None:
            raise InputError('A cluster needs Dask. Install it with: pip install "dask[distributed]"')

    def connect(self) -> Cluster | None:
        """Starts or joins the cluster, if there is to be one. The first job does so at the latest."""
        if not (self.is_inline or self._cluster):
            self._cluster = Cluster(self._workers, self._scheduler, self)
        return self._cluster

    def load(self, checkpoint: Checkpoint) -> tuple[Checkpoint, Classifier]:
        """Loads a model. The checkpoint gets its digest, which is slow, if kept work or a worker needs it."""
        classifier = checkpoint.load()
        if self.outputs or not self.is_inline:
            checkpoint = replace(checkpoint, digest=classifier.digest())
        return checkpoint, classifier

    def run(
        self,
        jobs: Iterable[Callable[[], T]],
        count_done: Callable[[], int],
        total: int,
        stage: str = "",
        on_failure: Callable[[InputError], T] | None = None,
    ) -> Iterator[T]:
        """Yields each job's result, in order and lazily.

        Progress is reported at the start, and each time that the caller has dealt with a result. A job that
        fails stops the run, unless `on_failure` gives a result in its place.
        """
        self.progress(stage, count_done(), total)
        if count_done() == total:
            return
        here = (attempt(job) if on_failure else job() for job in jobs)
        for result in cluster.run(jobs) if (cluster := self.connect()) else here:
            if not isinstance(result, InputError):
                yield result
            elif on_failure:
                yield on_failure(result)
            else:
                remedy = f"Run the same command {'to resume' if self.outputs else 'again'}."
                raise InputError(f"A worker failed. {result} {remedy}")
            self.progress(stage, count_done(), total)

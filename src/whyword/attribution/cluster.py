"""Runs jobs here, on a Dask cluster on this machine's loopback address, or on the user's own cluster."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, TypeVar

import torch

from whyword.errors import InputError, first_line
from whyword.model.classifier import Classifier
from whyword.tasks.loading import load

T = TypeVar("T")

_LOG = logging.getLogger("whyword")
_LOOPBACK = "127.0.0.1"
_JOBS_FOR_A_WORKER = 4  # sent ahead
_SECONDS_BETWEEN_LOOKS, _LOOKS_WITHOUT_WORKERS = 10.0, 18  # a restart imports torch, which can be slow


@dataclass(frozen=True)
class Failure:
    message: str


@dataclass(frozen=True)
class Checkpoint:
    """A model as a job names it. A worker keeps the last one that it loaded."""

    name: str
    digest: str
    tokenizer: str | None = None
    device: str | None = None
    token_budget: int | None = None

    def load(self) -> Classifier:
        return _loaded(self)


@lru_cache(maxsize=1)
def _loaded(checkpoint: Checkpoint) -> Classifier:
    classifier = load(
        checkpoint.name, checkpoint.tokenizer, device=checkpoint.device, token_budget=checkpoint.token_budget
    )
    if classifier.digest() != checkpoint.digest:
        raise InputError(
            f"{checkpoint.name!r} is not the model that this run began with. Restore it, on every worker."
        )
    return classifier


@dataclass(frozen=True)
class Pool:
    client: Any = None  # without one, jobs run here
    is_local: bool = False

    def run(self, jobs: Iterable[Callable[[], T]]) -> Iterator[T | Failure]:
        """Each job's result, in order and lazily. A job whose worker dies runs again on another."""
        if self.client is None:
            yield from map(_attempt, jobs)
            return
        sent: deque[Any] = deque()
        for job in jobs:
            workers = self._workers()
            resources = {"GPU": 1} if any("GPU" in worker["resources"] for worker in workers) else None
            sent.append(self.client.submit(_attempt, job, pure=False, resources=resources))
            while sent and (sent[0].done() or len(sent) >= _JOBS_FOR_A_WORKER * max(1, len(workers))):
                yield self._awaited(sent.popleft())
        while sent:
            yield self._awaited(sent.popleft())

    def _workers(self) -> list[Any]:
        return list(self.client.scheduler_info(n_workers=-1)["workers"].values())

    def _awaited(self, future: Any) -> Any:
        """Dask waits for workers for ever and in silence. Only a queue's may yet come."""
        looks = 0
        while True:
            try:
                return future.result(timeout=_SECONDS_BETWEEN_LOOKS)
            except TimeoutError:
                looks = 0 if self._workers() else looks + 1
            except Exception as error:  # as when the job has killed every worker that tried it
                return Failure(f"{type(error).__name__}: {first_line(error)}.")
            if looks == _LOOKS_WITHOUT_WORKERS and self.is_local:
                raise InputError(
                    "The workers have stopped and did not start again. The machine may be overloaded. "
                    "The same command goes on from here, also with fewer --workers."
                )
            if looks == _LOOKS_WITHOUT_WORKERS:
                _LOG.warning("The cluster has no workers. Waiting for some to join.")


def check(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise InputError("--workers starts a cluster here, and --scheduler joins yours. Give one of them.")
    if (workers is not None or scheduler is not None) and find_spec("distributed") is None:
        raise InputError('A cluster needs Dask. Install it with: pip install "dask[distributed]"')


@contextmanager
def pool(workers: int | None, scheduler: str | None) -> Iterator[Pool]:
    check(workers, scheduler)
    if workers is None and scheduler is None:
        yield Pool()
        return
    from distributed import Client

    with ExitStack() as stack:
        place = scheduler if workers is None else stack.enter_context(_local_cluster(workers))
        try:
            client = stack.enter_context(Client(place, timeout=20))
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach the scheduler {scheduler!r} ({first_line(error):.150}). Check the address."
            ) from error
        yield Pool(client, is_local=workers is not None)


def _local_cluster(count: int) -> Any:
    """Dask listens on every interface unless each of its servers is given an address."""
    import dask.config
    from distributed import Nanny, Scheduler, SpecCluster

    private = {"host": _LOOPBACK, "dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"}
    threads = str(max(1, torch.get_num_threads() // count))
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(torch.cuda.device_count()))))
    gpus = visible.split(",") if torch.cuda.is_available() else []
    workers = {}
    for index in range(count):
        environment = {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
        options: dict[str, Any] = {**private, "nthreads": 1, "memory_limit": 0, "env": environment}
        if gpus:
            environment["CUDA_VISIBLE_DEVICES"], options["resources"] = gpus[index % len(gpus)], {"GPU": 1}
        workers[index] = {"cls": Nanny, "options": options | {"silence_logs": logging.ERROR}}
    scheduler = {"cls": Scheduler, "options": {**private, "port": 0}}
    # Dask has the allocator give back freed memory at once, so every activation would take fresh pages.
    with dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}):
        return SpecCluster(workers, scheduler, silence_logs=logging.ERROR)


def _attempt(job: Callable[[], T]) -> T | Failure:
    try:
        return job()
    except InputError as error:
        return Failure(str(error))
    except Exception as error:  # the other jobs go on
        return Failure(f"{type(error).__name__}: {first_line(error)}.")

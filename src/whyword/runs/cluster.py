"""Runs jobs on a Dask cluster on this machine's loopback address, or on the user's own cluster."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any, TypeVar

from whyword.errors import InputError, first_line

T = TypeVar("T")

_LOOPBACK = "127.0.0.1"
# Ctrl-C reaches the workers too. They leave it to this process, which closes the cluster.
_IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"
_JOBS_FOR_A_WORKER = 4  # sent ahead
_SECONDS_BETWEEN_CHECKS, _CHECKS_WITHOUT_WORKERS = 10.0, 18  # a restarting worker is slow to import torch


class Cluster:
    """Making one starts that many workers here, or else joins the scheduler. `closing` closes it."""

    def __init__(self, workers: int | None, scheduler: str | None, closing: ExitStack) -> None:
        from distributed import Client

        self._is_local = workers is not None
        place = scheduler if workers is None else closing.enter_context(_local_cluster(workers))
        try:
            self.client = closing.enter_context(Client(place, timeout=20))
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach the scheduler {scheduler!r} ({first_line(error):.150}). Check the address."
            ) from error

    def run(self, jobs: Iterable[Callable[[], T]]) -> Iterator[T | InputError]:
        """Yields each job's result, in order and lazily. A job whose worker dies runs again on another."""
        sent: deque[Any] = deque()
        for job in jobs:
            workers = self._workers()
            resources = {"GPU": 1} if any("GPU" in worker["resources"] for worker in workers) else None
            sent.append(self.client.submit(attempt, job, pure=False, resources=resources))
            while sent and (sent[0].done() or len(sent) >= _JOBS_FOR_A_WORKER * max(1, len(workers))):
                yield self._awaited(sent.popleft())
        while sent:
            yield self._awaited(sent.popleft())

    def _workers(self) -> list[Any]:
        return list(self.client.scheduler_info(n_workers=-1)["workers"].values())

    def _awaited(self, future: Any) -> Any:
        """Returns the future's result.

        Once all workers are gone, a local cluster raises an error. A remote one warns and keeps waiting,
        because its job queue may still start a worker.
        """
        from distributed import wait

        checks = 0
        while True:
            try:
                wait(future, _SECONDS_BETWEEN_CHECKS)
                return future.result()  # a timeout here would cancel the transfer, and fail the next one
            except TimeoutError:
                checks = 0 if self._workers() else checks + 1
            except Exception as error:  # as when the job has killed every worker that tried it
                return InputError(f"{type(error).__name__}: {first_line(error)}.")
            if checks == _CHECKS_WITHOUT_WORKERS and self._is_local:
                raise InputError(
                    "The workers have stopped and did not start again. The machine may be overloaded. "
                    "Run the same command to resume, perhaps with fewer --workers."
                )
            if checks == _CHECKS_WITHOUT_WORKERS:
                logging.getLogger("whyword").warning("The cluster has no workers. Waiting for some to join.")


def _local_cluster(count: int) -> Any:
    """Starts a cluster on the loopback address. By default Dask would listen on every interface."""
    import dask.config
    import torch
    from distributed import Nanny, Scheduler, SpecCluster

    private = {"host": _LOOPBACK, "dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"}
    threads = str(max(1, torch.get_num_threads() // count))
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(torch.cuda.device_count()))))
    gpus = visible.split(",") if torch.cuda.is_available() else []
    workers = {}
    for index in range(count):
        environment = {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
        options: dict[str, Any] = {**private, "nthreads": 1, "memory_limit": 0, "env": environment}
        options["preload"] = [_IGNORE_CTRL_C]
        if gpus:
            environment["CUDA_VISIBLE_DEVICES"], options["resources"] = gpus[index % len(gpus)], {"GPU": 1}
        workers[index] = {"cls": Nanny, "options": options | {"silence_logs": logging.ERROR}}
    scheduler = {"cls": Scheduler, "options": {**private, "port": 0}}
    # By default Dask's workers return freed memory to the system at once, which slows every pass.
    with dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}):
        return SpecCluster(workers, scheduler, silence_logs=logging.ERROR)


def attempt(job: Callable[[], T]) -> T | InputError:
    """Returns the job's result, or its failure as a plain InputError, which can leave a worker."""
    try:
        return job()
    except InputError as error:
        return InputError(str(error))
    except Exception as error:  # the other jobs go on
        return InputError(f"{type(error).__name__}: {first_line(error)}.")

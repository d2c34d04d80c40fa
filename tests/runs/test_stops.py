"""Real stops of a process: a full disk, Ctrl-C and kills."""

import os
import signal
import sys

import pytest
from file_runs import EXPLAIN, records, reviews, write_rows
from processes import forked, status_of, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, signals and resource limits")


def full_disk():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))


def test_a_run_that_is_stopped_again_and_again_ends_as_an_unbroken_one(tmp_path):
    table, path, log = write_rows(tmp_path / "in.csv", reviews(250)), tmp_path / "o.jsonl", tmp_path / "log"
    command = *EXPLAIN, "--input", table, "--output"
    assert (status_of(forked([*command, path], log, full_disk)), path.stat().st_size) == (2, 10_000)
    assert "same command to resume" in log.read_text()
    for stop, size, status in [
        (signal.SIGKILL, 20_000, -9),
        (signal.SIGINT, 45_000, 130),
        (signal.SIGKILL, 80_000, -9),
    ]:
        process = forked([*command, path], log)
        wait_until(lambda size=size: path.stat().st_size >= size, process)
        os.kill(process.pid, stop)
        assert status_of(process) == status, log.read_text()
        assert ("Stopped" in log.read_text(), "Traceback" in log.read_text()) == (status == 130, False)
    for output in (path, tmp_path / "unbroken.jsonl"):
        assert (status_of(forked([*command, output], log)), "Failed: 1 of 250" in log.read_text()) == (
            1,
            True,
        )
    assert records(path) == records(tmp_path / "unbroken.jsonl")

"""The runner and its work file, on jobs that cost nothing."""

import errno
import json
from functools import partial
from pathlib import Path

import pytest
import zoo
from refusals import refusal

import whyword
from whyword.runs.blocks import cut
from whyword.runs.runner import Runner
from whyword.runs.work_file import WorkFile

REPORT = whyword.Comparison.from_dict(json.loads((zoo.FIXTURES / "format-1" / "comparison.json").read_text()))
WORK, JOURNAL = Path(".r.json.work"), Path("..r.json.work.whyword")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return {path: path.read_bytes() for path in Path().iterdir()}


def command(overwrite=False, stop_at=None, seed=0, outputs=(Path("r.json"),)):
    """Runs four jobs as `compare` and `audit` do, and returns those that were not resumed."""
    ran = []

    def job(key):
        if key == stop_at:
            raise KeyboardInterrupt
        ran.append(key)
        return {key: 1}

    def make():
        jobs = [partial(job, key) for key in "abcd" if key not in work.kept]
        for results in runner.run(jobs, lambda: len(ran), len(jobs)):
            work.keep(results)
        return REPORT

    with Runner(outputs=outputs, overwrite=overwrite) as runner:
        work = WorkFile(runner)
        work.resume(lambda: {"--seed": seed})
        work.finish(make)
    return "".join(ran)


def stop(**options):
    with pytest.raises(KeyboardInterrupt):
        command(stop_at="c", **options)


def test_a_block_ends_at_its_size_or_earlier():
    assert list(cut([1, 2, 5, 1, 1], int, 3)) == [[1, 2], [5], [1, 1]]
    growing = cut(range(7), int, 100, lambda block, item, earlier: len(block) > earlier)
    assert list(growing) == [[0], [1, 2], [3, 4, 5, 6]]
    assert list(cut([], int, 3)) == []


def test_progress_follows_each_result_and_a_failure_stops_the_run_unless_it_is_taken():
    runner, results, shown = Runner(), [], []
    runner.progress = lambda stage, done, total: shown.append(f"{stage} {done}/{total}")
    run = partial(runner.run, [int, lambda: 1 / 0, str], lambda: len(results), 3, "Adding")
    results.extend(run(on_failure=str))
    assert results == [0, "ZeroDivisionError: division by zero.", ""]
    assert shown == [f"Adding {done}/3" for done in range(4)]
    results.clear()
    with pytest.raises(ZeroDivisionError):
        list(run())


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_stopped_run_resumes_and_leaves_only_its_output(overwrite):
    stop()
    assert set(files()) == {WORK, JOURNAL}
    assert (command(overwrite), list(files())) == ("cd", [Path("r.json")])


def test_without_an_output_nothing_is_written():
    stop(outputs=())
    assert files() == {}


def test_a_line_that_a_full_disk_has_torn_runs_again():
    stop()
    WORK.write_bytes(WORK.read_bytes()[:-5])
    assert command() == "bcd"


def test_the_work_outlasts_a_failed_save(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full)
        assert "No space left on device. The work is kept" in refusal(command)
    assert (command(), list(files())) == ("", [Path("r.json")])


@pytest.mark.parametrize(
    ("damage", "seed", "message"),
    [
        (lambda: None, 1, "another --seed"),
        (lambda: WORK.write_bytes(WORK.read_bytes().replace(b"1", b"2")), 0, "was changed"),
        (JOURNAL.unlink, 0, "its journal is missing"),
    ],
    ids=["another run", "edited work", "no journal"],
)
def test_other_work_is_left_alone_unless_it_is_to_be_overwritten(damage, seed, message, caplog):
    stop()
    damage()
    before, error = files(), refusal(command, seed=seed)
    assert all(part in error for part in (message, WORK.name, "--overwrite"))
    assert files() == before
    assert (command(overwrite=True, seed=seed), "starts again" in caplog.text) == ("abcd", True)


def test_a_second_run_is_refused():
    with Runner(outputs=[Path("r.json")]) as first:
        WorkFile(first)
        assert "Another run" in refusal(command, overwrite=True)
        assert WORK.exists()

"""Dask: a cluster that the runner starts, and each command on a cluster of the user's."""

import json
import logging
import os
import sys
import time
from functools import partial
from pathlib import Path

import audit_world
import pandas as pd
import psutil
import pytest
import torch
import zoo
from distributed import Scheduler, SpecCluster, Worker
from file_runs import EXPLAIN
from processes import forked, status_of, wait_until
from refusals import refusal

import whyword
from whyword.data import sources
from whyword.evaluation.evaluator import Evaluator
from whyword.runs import cluster
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.runner import Runner

TRIM = "MALLOC_TRIM_THRESHOLD_"
KILLS_ITS_FIRST_WORKER = "import os\nif not os.path.exists(mark):\n    os.mkdir(mark)\n    os._exit(1)"


def results(runner, *jobs):
    return list(runner.run(jobs, lambda: 0, len(jobs)))


def test_a_local_cluster_is_private_and_outlasts_a_killed_worker_but_not_the_loss_of_all(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(cluster, "_SECONDS_BETWEEN_CHECKS", 0.01)
    monkeypatch.setattr(cluster, "_CHECKS_WITHOUT_WORKERS", 20)
    monkeypatch.delenv(TRIM, raising=False)
    with Runner(workers=2) as runner:
        assert results(runner, *(partial(abs, -n) for n in range(20))) == list(range(20))
        client = runner.connect().client
        family = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
        listening = {c.laddr.ip for each in family for c in each.net_connections() if c.status == "LISTEN"}
        assert listening == {"127.0.0.1"}
        assert results(runner, partial(os.getenv, TRIM)) == [None]
        assert results(runner, partial(time.sleep, 0.5)) == [None]  # a slow job is no lost worker
        killing = partial(exec, KILLS_ITS_FIRST_WORKER, {"mark": str(tmp_path / "killed")})
        assert (results(runner, killing), (tmp_path / "killed").exists()) == ([None], True)
        failure = refusal(results, runner, partial(divmod, 1, 0))
        assert failure.startswith("A worker failed. ZeroDivisionError")
        client.wait_for_workers(2)  # or else the killed one could come back after the others have left
        client.cluster.scale(0)
        while client.nthreads():
            time.sleep(0.01)
        assert "workers have stopped" in refusal(results, runner, int)


def test_a_worker_refuses_a_model_that_is_not_the_runs():
    assert "is not the model that this run began with" in refusal(Checkpoint(zoo.TINY_BERT, "0").call, id)


@pytest.fixture(scope="module")
def users_cluster():
    """Its worker is a thread, which need not import torch again. Jobs still travel through a socket."""
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {"cls": Worker, "options": {**private, "nthreads": 1, "memory_limit": 0}}
    scheduler = {"cls": Scheduler, "options": {**private, "port": 0}}
    with SpecCluster({0: worker}, scheduler, silence_logs=logging.ERROR) as place:
        yield place


@pytest.fixture
def there(users_cluster, tmp_path, monkeypatch):
    """Gives the flag that joins the cluster, and checks afterwards that jobs ran on it."""
    monkeypatch.chdir(tmp_path)
    state, threads = users_cluster.workers[0].state, torch.get_num_threads()
    before = state.executed_count
    torch.set_num_threads(1)  # as in a forked process, since the order of a sum decides its last digits
    yield "--scheduler", users_cluster.scheduler_address
    torch.set_num_threads(threads)
    assert state.executed_count > before + 1


def test_explain_gives_the_same_scores(run, there):
    Path("in.txt").write_text("\n".join(example.text for example in sources.read(None).examples))
    command = *EXPLAIN, "--input", "in.txt", "--format", "json"
    for pair in zip(run(*command, *there)[1].splitlines(), run(*command)[1].splitlines(), strict=True):
        ours, expected = (whyword.Explanation.from_dict(json.loads(line)) for line in pair)
        assert ours.id == expected.id
        zoo.assert_close(zoo.scores(ours), zoo.scores(expected), 1e-4)


def test_compare_resumes_an_inline_run_after_a_worker_has_failed(run, there, monkeypatch):
    texts, evaluate = zoo.FIXTURES / "compare-work-1" / "texts.txt", Evaluator.evaluate
    run(*EXPLAIN, "--input", texts, "--method", "gradient", "--output", "saved.jsonl")
    command = "compare", *EXPLAIN[1:], "--data", texts, "--explanations", "saved.jsonl", "--format", "json"
    command += "--method", "occlusion", "--metric", "comprehensiveness", "--metric", "weight_randomization"

    def only_the_first_group(evaluator, group):
        if group[0].choice.document:
            raise whyword.InputError("It broke.")
        return evaluate(evaluator, group)

    with monkeypatch.context() as patch:
        patch.setattr(Evaluator, "evaluate", only_the_first_group)
        assert run(*command, "--output", "r.json")[0] == 2
        status, _, err = run(*command, "--output", "r.json", *there)
    assert (status, "A worker failed. It broke. Run the same command to resume." in err) == (2, True)
    status, out, err = run(*command, "--output", "r.json", *there)
    assert (status, "Resuming: 2 of 8" in err) == (0, True)
    ours, expected = json.loads(out), json.loads(run(*command)[1])
    for record in (ours, expected):
        record["cost"] = {name: cost | {"seconds": 0} for name, cost in record["cost"].items()}
    assert all(ours[key] == expected[key] for key in ("examples", "skipped", "warnings", "cost"))
    assert ours["rows"] == [pytest.approx(row, abs=1e-4) for row in expected["rows"]]


def test_audit_gives_the_same_record(run, there):
    pd.DataFrame(audit_world.reviews(30, planted=5)).to_csv("reviews.csv", index=False)
    command = "audit", "--data", "reviews.csv", "--model", "audit_world:misled"
    command += "--versus", "audit_world:sound"
    command += "--class", "bad", "--class", "good", "--format", "json"
    status, out, _ = run(*command, *there)
    assert (status, out) == (0, run(*command)[1])


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_study_gives_the_table_of_an_inline_one_that_was_killed(run, there):
    smoke = (zoo.ROOT / "studies" / "smoke.toml").read_text().replace("..", zoo.ROOT.as_posix())
    Path("s.toml").write_text(smoke.replace("[0, 1]", "[0]").replace("[data.test]", "[data.test]\nlimit = 4"))
    command, out = ("study", "run", "s.toml", "--out"), Path("inline")
    assert run(*command, "cluster", *there)[0] == 0
    process = forked([*command, out], Path("log"))
    wait_until(lambda: len(list(out.glob("shards/explain/*.json"))) >= 1, process)
    process.kill()
    assert (status_of(process), list(out.glob("shards/score/*.json"))) == (-9, [])
    assert run(*command, out)[0] == 0
    assert (out / "study.json").read_text() == Path("cluster/study.json").read_text()

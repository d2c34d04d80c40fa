"""A stopped run never mixes its results with those of a function or an estimator that has changed since."""

import json
import sys
from pathlib import Path
from types import ModuleType

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from whyword.attribution import blocks
from whyword.diagnosis import calls, jobs
from whyword.runs import rechecks

ROWS = 60
COMMANDS = {
    "explain": ("explain", "--method", "occlusion", "--input", "d.csv", "--output", "r.jsonl"),
    "explain to a page": ("explain", "--method", "occlusion", "--input", "d.csv", "--output", "r.html"),
    "audit": ("audit", "--data", "d.csv", "--output", "r.json"),
    "compare": (
        "compare",
        "--method",
        "occlusion",
        "--metric",
        "sufficiency:baseline=delete",
        "--data",
        "d.csv",
        "--output",
        "r.json",
    ),
}


class Service:
    """A fitted estimator behind a name that stays the same. It is interrupted after `calls_left` texts."""

    def __init__(self):
        self.calls_left, self.sent, self.is_down = float("inf"), 0, False
        self.fit(["bad", "good"])

    def fit(self, labels):
        self.estimator = make_pipeline(CountVectorizer(), MultinomialNB()).fit(
            ["dull film", "warm film"], labels
        )

    def __call__(self, texts):
        if self.is_down:
            raise ConnectionError("no route")
        self.calls_left, self.sent = self.calls_left - len(texts), self.sent + len(texts)
        if self.calls_left < 0:
            raise KeyboardInterrupt
        return self.estimator.predict_proba(texts)


def results(path):
    content = Path(path).read_text()
    if path.endswith(".html"):
        return content
    records = [json.loads(line) for line in content.splitlines()]
    return [[record.get(key) for key in ("units", "details", "predictions")] for record in records]


@pytest.fixture(params=COMMANDS)
def stopped(request, run, tmp_path, monkeypatch):
    """Gives the service, a command that was stopped late, and how many texts a whole run sends."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, "served", module := ModuleType("served"))
    monkeypatch.setattr(blocks, "_CHARACTERS_FOR_FEW", 400)
    monkeypatch.setitem(calls._CHARACTERS_IN_A_BLOCK, jobs.predict, 2000)
    module.service = service = Service()
    Path("d.csv").write_text(
        "text\n" + "".join(f"The cast of film {n} is {('dull', 'warm')[n % 2]}\n" for n in range(ROWS))
    )
    command = *COMMANDS[request.param], "--model", "served:service", "--class", "bad", "--class", "good"
    assert run(*command)[0] == 0
    Path(COMMANDS[request.param][-1]).unlink()
    total, service.calls_left = service.sent, 0.8 * service.sent
    assert run(*command)[0] == 130
    service.calls_left, service.sent = float("inf"), 0
    return service, command, total


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_an_outage_costs_no_work_the_same_model_resumes_and_a_changed_one_does_not(stopped, run):
    (service, command, total), before = stopped, files()
    output = command[command.index("--output") + 1]
    service.is_down = True
    assert (run(*command, "--overwrite")[0], files()) == (2, before)
    service.is_down = False
    status, _, err = run(*command, "--overwrite")
    assert (status, "Resuming" in err, service.sent < total) == (0, True, True)

    Path(output).unlink()
    for name, content in before.items():
        Path(name).write_bytes(content)
    service.fit(["good", "bad"])
    status, _, err = run(*command)
    assert (status, "--overwrite to start again" in err, files()) == (2, True, before)
    assert run(*command, "--overwrite")[0] == 0
    restarted = results(output)
    Path(output).unlink()
    assert (run(*command)[0], results(output)) == (0, restarted)


ODD_ROW = 77
EDITED = """
def predict(texts):
    assert not any("{guard}" in text for text in texts)
    return [[0.9, 0.1] if "film {row} " in text else [0.2, 0.8] for text in texts]
"""


@pytest.mark.parametrize("name", ["explain", "audit"])
def test_an_edit_of_the_code_that_changes_a_single_row_is_seen(name, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(calls._CHARACTERS_IN_A_BLOCK, jobs.predict, 64 * 200)
    assert ODD_ROW not in rechecks.spread(range(200), rechecks.ROWS)  # so the usual sample would miss it
    Path("d.csv").write_text(
        "text\n" + "".join(f"The film {n} {'is gone' if n >= 200 else 'is'}\n" for n in range(220))
    )
    command = (
        *COMMANDS[name],
        "--model",
        "edited_service.py:predict",
        "--class",
        "bad",
        "--class",
        "good",
        "--overwrite",
    )
    for guard, row, status in [("gone", "none", 2), ("never there", ODD_ROW, 0)]:
        Path("edited_service.py").write_text(EDITED.format(guard=guard, row=row))
        monkeypatch.delitem(sys.modules, "edited_service", raising=False)
        if not status and name == "explain":
            assert "--overwrite to start again" in run(*command[:-1])[2]
        assert run(*command)[0] == status
    records = [json.loads(line) for line in Path(COMMANDS[name][-1]).read_text().splitlines()]
    assert sum(r["predictions"]["bad"] if name == "audit" else r["target"] == "bad" for r in records) == 1

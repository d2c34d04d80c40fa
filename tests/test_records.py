"""The stored format and the public names: both are promises."""

import copy
import json
import subprocess
import sys

import pytest
from zoo import FIXTURES, TEXT

import whyword

STORED = [json.loads(line) for line in (FIXTURES / "format-1" / "explanations.jsonl").open()]


@pytest.mark.parametrize("record", STORED)
def test_stored_records_open_whole(record):
    explanation = whyword.Explanation.from_dict(record)
    assert explanation.to_dict() == record
    assert (record.get("error") or record["target"]) in str(explanation)


def test_a_new_record_has_the_stored_shape_and_every_setting(tiny):
    record = json.loads(json.dumps(whyword.explain(tiny, TEXT, method="shapley", seed=3).to_dict()))
    assert list(record) == list(STORED[0])
    assert list(record["units"][0]) == ["text", "segment", "start", "end", "score"]
    assert (record["method"], record["seed"]) == (
        "shapley:samples=144,baseline=mask,players=unit,output=log_odds",
        3,
    )
    assert (record["cost"]["forward"], record["cost"]["backward"]) == (144, 0)


def test_another_tools_record_needs_few_keys_and_keeps_its_own():
    unit = {"text": "ok", "start": 0, "end": 2, "score": 1}
    record = {"format": 1, "text": "ok", "method": "theirs", "target": "yes", "units": [unit], "run": [7]}
    explanation = whyword.Explanation.from_dict(record)
    assert explanation.to_dict()["run"] == [7]
    assert "For yes" in str(explanation)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda record: record.update(format=2), "format 2"),
        (lambda record: record.pop("units"), "'units' is missing"),
        (lambda record: record.update(text=None), "'text' cannot hold None"),
        (lambda record: record["units"][0].update(score="1"), "'score' cannot hold '1'"),
        (lambda record: record["units"][0].update(score=float("nan")), "'score' cannot hold nan"),
        (lambda record: record["units"][0].update(start=1), "not the slice"),
        (lambda record: record["units"][0].update(segment=1), "not the slice"),
        (lambda record: record["units"][0].update(rank=1), "unknown key 'rank'"),
    ],
)
def test_a_damaged_record_is_refused(damage, message):
    record = copy.deepcopy(STORED[0])
    damage(record)
    with pytest.raises(whyword.InputError, match=message):
        whyword.Explanation.from_dict(record)


def test_every_public_name_resolves_and_records_need_no_torch():
    assert all(getattr(whyword, name).__name__ == name for name in whyword.__all__)
    code = "import sys, whyword; whyword.Explanation.from_dict; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

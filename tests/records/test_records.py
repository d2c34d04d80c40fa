"""The stored format and the public names: both are promises."""

import copy
import json
import subprocess
import sys
from types import MappingProxyType

import pytest
from stored import without_kind
from zoo import FIXTURES, TEXT

import whyword
from whyword.records.reading import READERS
from whyword.render.pictures import PICTURES

STORED = [json.loads(line) for line in (FIXTURES / "format-1" / "explanations.jsonl").open()]


@pytest.mark.parametrize("record", STORED)
def test_stored_records_open_whole(record):
    explanation = whyword.Explanation.from_dict(record)
    assert without_kind(explanation.to_dict()) == record
    assert (record.get("error") or record["target"]) in str(explanation)


def test_a_new_record_has_the_stored_shape_and_every_setting(tiny):
    record = json.loads(json.dumps(whyword.explain(tiny, TEXT, method="shapley", seed=3).to_dict()))
    assert (record["kind"], list(without_kind(record))) == ("explanation", list(STORED[0]))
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


def test_values_come_back_exactly_as_they_were_stored():
    text = "a \ud83d"  # half of an emoji, as JavaScript writes a text that it cut
    units = [{"text": "a", "segment": 0, "start": 0, "end": 1, "score": score} for score in (1, 1.0, None)]
    record = STORED[0] | {"text": text, "units": units, "id": 2**70, "warnings": [text], "schema": {"x": [1]}}
    written = whyword.Explanation.from_dict(MappingProxyType(record)).to_dict()
    assert json.dumps(without_kind(written)) == json.dumps(record)


@pytest.mark.parametrize("record", [None, [], "text", {}, {"format": True}, {"format": "1"}])
@pytest.mark.parametrize("kind", [whyword.Explanation, whyword.Comparison])
def test_what_is_no_record_is_refused(kind, record):
    with pytest.raises(whyword.InputError, match="Not a format 1 record"):
        kind.from_dict(record)


def test_every_public_name_resolves():
    assert all(getattr(whyword, name).__name__ == name for name in whyword.__all__)


def test_every_kind_that_is_read_has_pictures():
    assert READERS.keys() == PICTURES.keys()


def test_reading_printing_and_saving_records_imports_no_heavy_library(tmp_path):
    code = """
import sys, whyword
from pathlib import Path
assert "pydantic" not in sys.modules
import whyword.render.output
assert "jinja2" not in sys.modules
whyword.to_frame
stored, out = map(Path, sys.argv[1:])
others = [whyword.read(stored / f"{kind}.json") for kind in ("comparison", "audit", "flips")]
for record in whyword.read(stored / "explanations.jsonl")[0], *others:
    print(record, record._repr_html_())
    whyword.save(record, out / f"{record.kind}.html")
sys.exit(", ".join({"matplotlib", "pandas", "shap", "torch", "transformers"} & set(sys.modules)) or 0)
"""
    result = subprocess.run(
        [sys.executable, "-c", code, FIXTURES / "format-1", tmp_path], capture_output=True, check=False
    )
    assert (result.returncode, result.stderr) == (0, b"")
    assert STORED[0]["target"].encode() in result.stdout

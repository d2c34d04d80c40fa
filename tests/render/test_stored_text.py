"""A file that someone else wrote cannot send control codes to the terminal."""

import json

import pytest
import task_records
from zoo import FIXTURES

import whyword

CODE = "\x1b[31m"
KEYWORDS = json.loads((FIXTURES / "release-0.1.0" / "keywords.json").read_text())


def keywords():
    return KEYWORDS | {"language": CODE, "statistics": KEYWORDS["statistics"] | {"left_out": {CODE: 1}}}


def summary():
    line = json.dumps(
        whyword.summarize([task_records.generated(), task_records.reranked()], min_count=1).to_dict()
    )
    for part in ('"context"', '"second text"'):
        line = line.replace(part, json.dumps(CODE))
    return json.loads(line)


@pytest.mark.parametrize("record", [keywords, summary])
def test_control_codes_in_a_record_are_shown_as_text(run, tmp_path, record):
    (path := tmp_path / "record.json").write_text(json.dumps(record()))
    status, out, _ = run("show", str(path))
    assert (status, "\x1b" in out, out.count("\\x1b[31m") >= 2) == (0, False, True)

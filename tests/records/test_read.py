"""`whyword.read` opens every file of results."""

import json

import audit_records
import pytest
import task_records
from stored import without_kind
from zoo import FIXTURES

import whyword
from whyword import InputError
from whyword.records.files import json_line

RELEASE = FIXTURES / "release-0.1.0"
ONE = task_records.with_keys(task_records.generated(), confusion=1, rows=[], examples=2)


@pytest.mark.parametrize("name", ["explanations.jsonl", "comparison.json"])
def test_a_released_file_is_read_and_written_back_with_only_its_kind_added(tmp_path, name):
    whyword.save(whyword.read(RELEASE / name), tmp_path / name)
    assert without_kind((tmp_path / name).read_bytes()) == (RELEASE / name).read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("result", [audit_records.audit(), audit_records.unlabelled(), ONE])
def test_the_content_decides_whatever_the_ending_encoding_and_indentation(tmp_path, result, encoding):
    path = tmp_path / "a.txt"
    path.write_text(json.dumps(result.to_dict(), indent=2, ensure_ascii=False), encoding, newline="\r\n")
    assert whyword.read(str(path)) == ([ONE] if result is ONE else result)


def test_an_array_of_explanations_is_read_like_their_lines(tmp_path):
    records = [whyword.Explanation(text="a\u2028b", method="m").to_dict(), {"format": 1, "error": "No."}]
    (tmp_path / "a.json").write_text(json.dumps(records))
    (tmp_path / "a.jsonl").write_text(
        "\n\n".join(json.dumps(r, ensure_ascii=False) for r in records), "utf-8"
    )
    expected = list(map(whyword.Explanation.from_dict, records))
    assert whyword.read(tmp_path / "a.json") == whyword.read(tmp_path / "a.jsonl") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "is empty"),
        (b"<!doctype html>", "holds no JSON records"),
        (b"\x89PNG", "not UTF-8"),
        (f"{json_line(ONE)}\n{json_line(ONE)[:50]}".encode(), "Line 2 .* cut off"),
        (b'{"format": 2, "confusion": null}', "Upgrade"),
        (b'{"format": 1, "confusion": null}', r"a\.json.* is missing"),
        (b"[1]", "Not a format 1 record"),
        (b"[" * 100_000, "not valid JSON"),
        (b'{\n"format": 1,\n"rows": [', r"not valid JSON \(.*line 3"),
        ((RELEASE / "study" / "study.json").read_bytes(), "no record of an explanation"),
    ],
    ids=range(10),
)
def test_another_file_is_refused(tmp_path, content, message):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        whyword.read(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("path", "message"), [(RELEASE, "Cannot read"), ("gone", "Cannot read"), (3, "path")]
)
def test_what_is_no_file_is_refused(path, message):
    with pytest.raises(InputError, match=message):
        whyword.read(path)


@pytest.mark.parametrize("kind", ["audit", "summary", "note", 7, ["flips"]])
def test_an_older_record_keeps_a_key_of_the_users_own_that_is_named_kind(tmp_path, kind):
    record = without_kind(ONE.to_dict()) | {"kind": kind}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    assert [each.to_dict() for each in whyword.read(tmp_path / "a.jsonl")] == [record]


def test_a_record_that_names_its_kind_may_have_the_keys_of_another_kind(tmp_path):
    comparison = whyword.Comparison(examples=0, rows=[], extra={"units": "words", "flips": 2})
    whyword.save(comparison, tmp_path / "a.json")
    assert whyword.read(tmp_path / "a.json") == comparison

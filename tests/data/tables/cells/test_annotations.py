"""The reader of users' files: labels and rationales."""

import numpy as np
import pytest

from whyword.data.example import Example
from whyword.data.tables.examples import example_from
from whyword.errors import InputError

TEXT = "😀 Dull, so dull: dullness well-made 10-15"
DULL = [(0, 2, 6), (0, 11, 15)]


@pytest.mark.parametrize(
    ("rationale", "spans"),
    [
        ([[2, 6], [11, 15]], DULL),
        ([[0, 11, 15], [0, 2.0, 6]], DULL),
        ([{"start": 2, "end": 6, "text": "Dull"}, {"start": 11, "end": 15}], DULL),
        (np.array([[2, 6], [11, 15]]), DULL),
        ("[[2, 6], [11, 15]]", DULL),
        ("[(2, 6), (11, 15)]", DULL),
        ("2-6; 11-15", DULL),
        (["dull"], DULL),
        ("['dull']", DULL),
        ("dull; rains", [*DULL, (1, 3, 8)]),
        ("Dull, so", [(0, 2, 10)]),
        ("so, well-made", [(0, 8, 10), (0, 26, 35)]),
        ("下雨", [(1, 11, 13)]),
        ([[1, 0, 2]], [(1, 0, 2)]),
        ("[]", []),
        (float("nan"), []),
    ],
)
def test_rationales(rationale, spans):
    example = example_from({"text": TEXT, "text_pair": "It rains 今天下雨", "rationale": rationale})
    assert list(example.rationale) == spans


@pytest.mark.parametrize(
    ("rationale", "message"),
    [
        (["ness"], "not in the text"),
        ("well", "not in the text"),
        ([[2, 99]], "no part of the text"),
        ([[1, 0, 2]], "no part of the text"),
        ([0, 1], "neither a span nor a word"),
        ([[2.5, 6]], "neither a span nor a word"),
        ([{"start": 3, "end": 7, "text": "Dull"}], "holds 'ull,'"),
        ("10-15", "a span or a word"),
        ("[[2, 6]", "malformed"),
        ("['so' 'dull']", "malformed"),
        pytest.param("[" * 5000, "nested over", id="deep"),
        (5, "cannot be read"),
    ],
)
def test_bad_rationales(rationale, message):
    with pytest.raises(InputError, match=message):
        example_from({"text": TEXT, "rationale": rationale})


@pytest.mark.parametrize(
    ("label", "labels"),
    [
        (" pos ", ["pos"]),
        (0, ["0"]),
        (np.float32(1), ["1"]),
        (True, ["true"]),
        ("[1, 2]", ["1", "2"]),
        ("['a', 'b']", ["a", "b"]),
        ("[other]", ["[other]"]),
        (None, []),
    ],
)
def test_labels(label, labels):
    assert example_from({"Sentence": "Good", "label": label}) == Example("Good", labels=labels)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"words": "Good"}, "has no text"),
        ({"review": "Good", "comment": "Bad"}, "ambiguous"),
        ({"text": "Good", "label": {"a": 1}}, "neither a string nor a number"),
    ],
)
def test_bad_records(record, message):
    with pytest.raises(InputError, match=message):
        example_from(record)

"""Which examples a study's `[data.NAME]` table keeps."""

import pytest

from whyword import Example
from whyword.errors import InputError
from whyword.study.design import Part

SENTENCES = ["Ann B-PER\nleft O\nOslo B-LOC\n", "Bo B-PER\nran O\n"]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "a.conll").write_text("\n".join(SENTENCES * 2))
    return f"conll:{tmp_path / 'a.conll'}"


@pytest.mark.parametrize(
    ("options", "excluded", "tags"),
    [
        ({}, [], "PER LOC PER PER LOC PER"),
        ({"distinct": True}, [], "PER LOC PER"),
        ({"max_words": 2}, [], "PER PER"),
        ({"distinct": True}, [Example("Ann left Oslo")], "PER"),
    ],
)
def test_each_entity_is_its_own_example_but_a_text_is_excluded_whole(source, options, excluded, tags):
    examples = Part(source=source, **options).read(excluded).examples
    assert [example.labels[0].removeprefix("B-") for example in examples] == tags.split()


def test_a_part_with_nothing_left_is_refused(source):
    with pytest.raises(InputError, match="Loosen exclude or max_words"):
        Part(source=source, max_words=1).read([])

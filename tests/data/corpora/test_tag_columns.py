"""The conventions of entity tags, on model-written texts: CoNLL-2003, CoNLL-U and GermEval."""

import re

import pytest
import zoo

from whyword.data.sources import read
from whyword.errors import InputError

PLACES = zoo.FIXTURES / "tags"
SENTENCES = [
    [("#", "O"), ("1", "O"), ("is", "O"), ("Port", "B-LOC"), ("Elm", "I-LOC")],
    [("1", "O"), ("Bo", "B-PER"), ("left", "O")],
]


@pytest.fixture
def tagged(tmp_path):
    def read_text(text):
        (tmp_path / "a.conll").write_text(text, encoding="utf-8")
        return read(f"conll:{tmp_path / 'a.conll'}")

    return read_text


def entities(dataset):
    return [(e.id, e.text, e.text[slice(*e.focus)], *e.labels) for e in dataset.examples]


def conllu(*lines):
    """Each line is a number, a word and the last column."""
    return "".join("{}\t{}\t_\tX\t_\t_\t0\tdep\t_\t{}\n".format(*line.split()) for line in lines)


@pytest.mark.parametrize("name", ["places.conllu", "places-germeval.tsv", "places-iob1.conll"])
def test_each_convention_gives_the_examples_of_iob2(name):
    dataset, expected = (read(f"conll:{PLACES / each}") for each in (name, "places-iob2.conll"))
    assert [entity[2:] for entity in entities(dataset)] == [
        (place, "B-LOC") for place in ("Port Elm", "Norway", "Sweden", "Lake Fern")
    ]
    assert (dataset.examples, dataset.skipped, dataset.failures) == (expected.examples, {}, [])
    with pytest.raises(InputError, match="Write conll:"):
        read(str(PLACES / name))


@pytest.mark.parametrize("comment", ["", "# newdoc\n", "#\tnotes\t[2020-01-01]\n", "# text = Plan O\n\n"])
@pytest.mark.parametrize(
    "line",
    [
        "{word} {tag}",
        "{word} NN I-NP {tag}",
        "{word}\t{tag}\tO",
        "{word}\tO\t{tag}",
        "{word}\tS\t{tag}",
        "{word} {number} {tag}",
        "{number} {word} {tag}",
        "{from_zero}\t{word}\t{tag}",
        "{number} {word} NN B-NP {tag}",
        "{number}\t{word}\t{tag}\tO",
        "{number}\t{word}\t{tag}\t-\tann",
        "doc{sentence} {number} {word} {tag}",
        "{sentence}-{number}\t{word}\t{tag}",
        "{sentence}.{number}\t{word}\t{tag}",
        "{number}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t{tag}",
        "{number}\t{word}\t_\tX\t_\t_\t0\tdep\t_\tSpaceAfter=No|name={tag}|Gloss=I-see",
    ],
)
def test_the_columns_of_the_words_and_the_tags_are_found(tagged, line, comment):
    text = "".join(
        comment
        + "".join(
            line.format(word=word, tag=tag, number=index + 1, from_zero=index, sentence=sentence) + "\n"
            for index, (word, tag) in enumerate(words)
        )
        + "\n"
        for sentence, words in enumerate(SENTENCES, 1)
    )
    dataset = tagged(text)
    assert entities(dataset) == [
        ("1-1", "# 1 is Port Elm", "Port Elm", "B-LOC"),
        ("2-1", "1 Bo left", "Bo", "B-PER"),
    ]
    assert not dataset.skipped


def test_ranges_and_empty_nodes_are_no_words_and_a_missing_attribute_is_o(tagged):
    text = conllu("1 Wir _", "1.1 sind _", "2-3 im _", "2 in _", "3 dem SpaceAfter=No", "4 Harz NER=B-LOC")
    assert entities(tagged(text)) == [("1-1", "Wir in dem Harz", "Harz", "B-LOC")]


def test_a_range_that_alone_has_the_tag_replaces_its_words(tagged):
    text = conllu("1 Pont ner=B-LOC", "2-3 du ner=I-LOC", "2 de _", "3 le _", "4 Lac ner=E-LOC")
    assert entities(tagged(text)) == [("1-1", "Pont du Lac", "Pont du Lac", "B-LOC")]


def test_the_outer_entities_are_read_and_the_nested_ones_counted(tagged):
    dataset = tagged("1\tBank\tB-ORG\tO\n2\tof\tI-ORG\tO\n3\tElm\tI-ORG\tB-LOC\n")
    assert entities(dataset) == [("1-1", "Bank of Elm", "Bank of Elm", "B-ORG")]
    assert dataset.skipped == {"nested_entity": 1}


@pytest.mark.parametrize(("old", "new"), [("2\tferry", "\n2\tferry"), ("8\t.", "#N/A\t.")])
def test_a_gap_in_a_sentences_numbers_is_reported(tagged, old, new):
    dataset = tagged((PLACES / "places-germeval.tsv").read_text(encoding="utf-8").replace(old, new))
    assert [entity[2] for entity in entities(dataset)] == ["Norway", "Sweden", "Lake Fern"]
    assert "Number each sentence's words from 1" in dataset.failures[0]


def test_a_file_of_chunks_is_read_by_its_last_column(tagged):
    assert entities(tagged("The DT B-NP\nmill NN I-NP\n. . O\n")) == [
        ("1-1", "The mill .", "The mill", "B-NP")
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Bo B-PER O\nleft O B-ACT\n",
            "Columns 2 and 3 both hold tags, and on line 2 the second is not nested",
        ),
        ("Bo NNP B-NP PER\nElm NNP I-NP PER\n", "'PER' in column 4, which is no tag"),
        (conllu("1 Bo _", "2 left _"), "'_' in column 10, which is no tag"),
        (conllu("1 Bo NE=PER_1", "2 left _"), "'PER_1' in column 10, which is no tag"),
        (conllu("1 Bo NE=B-PER", "2 left _") * 2, "Line 3 has the number '1' in place of 3"),
        (
            conllu("1 Bo NE=B-PER", "2 ist _", "3 nun _", "4 oft _", "5-Jun im _", "5 in _", "6 dem _"),
            "'5-Jun'",
        ),
        ("1\t\tB-ORG\tO\n2\t\tI-ORG\tB-LOC\n", "Line 1 lacks a word"),
        ("B-PER Bo\nO left\n", "'Bo' in column 2, which is no tag"),
    ],
    ids=range(8),
)
def test_a_file_that_could_be_misread_is_refused(tagged, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        tagged(text)

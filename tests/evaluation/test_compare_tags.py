"""Comparisons on CoNLL and SQuAD files explain the entity or the answer that the file means."""

import json

import pytest
import task_zoo
import zoo

import whyword

PLACES = zoo.FIXTURES / "tags"
CONTEXT = "it is good . the plot is good ."


def details(model, source):
    return whyword.compare(model, source, methods=["random"], metrics=["sufficiency"]).to_dict()["details"]


def tagger(tags, predicted):
    labels = dict(enumerate(tags.split()))
    model, tokens = task_zoo.build("bert", "ForTokenClassification", **task_zoo.labelled(labels))
    model.classifier.bias.data[tags.split().index(predicted)] = 100
    return whyword.load(model, tokens)


@pytest.mark.parametrize(
    ("tags", "predicted", "right"),
    [
        ("O B-LOC I-LOC", "B-LOC", 4),
        ("O B-LOC I-LOC", "I-LOC", 4),
        ("O I-PER I-LOC", "I-LOC", 4),
        ("O B-LOC I-LOC E-LOC S-LOC", "S-LOC", 4),
        ("O B-LOC B-PER", "B-PER", 0),
        ("O B-LOC B-PER", "O", 0),
    ],
)
def test_a_tag_is_right_by_its_type_in_any_scheme(tmp_path, tags, predicted, right):
    bioes = (PLACES / "places-iob2.conll").read_text().replace("I-", "E-").replace("Norway B", "Norway S")
    (tmp_path / "bioes.conll").write_text(bioes)
    model = tagger(tags, predicted)
    for path in [*PLACES.iterdir(), tmp_path / "bioes.conll"]:
        found = details(model, f"conll:{path}")
        assert (len(found), sum(each["truth"] is not None for each in found)) == (4, right)


@pytest.mark.parametrize(
    ("architecture", "auto_class", "expected"),
    [
        ("bert", "ForQuestionAnswering", [[6, 10], [25, 29]]),
        ("gpt2", "ForCausalLM", [None, None]),
    ],
)
def test_a_repeated_answer_is_explained_at_its_answer_start(tmp_path, architecture, auto_class, expected):
    rows = [
        {"context": CONTEXT, "question": "is it ?", "answers": {"text": ["good"], "answer_start": [start]}}
        for start in (6, 25)
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    model = whyword.load(*task_zoo.build(architecture, auto_class, num_labels=2))
    found = sorted(details(model, f"squad:{tmp_path / 'a.jsonl'}"), key=lambda each: each["id"])
    assert [each.get("focus") for each in found] == expected

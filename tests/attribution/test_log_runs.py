"""The commands and the functions for many texts, on logs of documents and conversations."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
import zoo
from chat_templates import MESSAGES, TEMPLATES, TOOLS
from file_runs import EXPLAIN, records
from logged_calls import lines
from task_zoo import build

import whyword

DOCUMENTS = ["the plot is thin", "it is not bad. the room was good."]
QUESTION, ANSWER = "is it good", "it is good. not bad."
RAGAS = {"user_input": QUESTION, "retrieved_contexts": DOCUMENTS, "response": ANSWER}
PICTURED = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}]
DROP = "log_probability_drop:k=1,texts=first"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    model, tokens = build("gpt2", "ForCausalLM", max_position_embeddings=1024)
    tokens.chat_template, tokens.model_max_length = TEMPLATES["json"], 1024
    for part in (model.float(), tokens):
        part.save_pretrained(path := tmp_path_factory.getbasetemp() / "log-model")
    return path


@pytest.fixture(scope="module")
def model(folder):
    return whyword.load(folder, device="cpu")


@pytest.fixture
def explain(run, folder, tmp_path):
    def explain(rows, *flags):
        (log := tmp_path / "log.jsonl").write_text(lines(*rows))
        return run("explain", "--model", folder, "--device", "cpu", "--input", log, *flags)

    return explain


def assert_same(record, explanation):
    record = whyword.Explanation.from_dict(record)
    assert (record.segments, record.answer, record.focus) == (
        explanation.segments,
        explanation.answer,
        explanation.focus,
    )
    assert [each.focus for each in record.sentences] == [each.focus for each in explanation.sentences] != []
    zoo.assert_close(zoo.scores(record), zoo.scores(explanation), 1e-3)


def test_a_logs_rows_get_what_explain_gives_and_an_image_fails_alone(explain, model):
    rows = [{"messages": PICTURED}, {"messages": MESSAGES, "tools": TOOLS, "tag": "a"}]
    status, out, _ = explain(rows, "--turn", -1, "--format", "json")
    failed, record = map(json.loads, out.splitlines())
    assert (status, "'image_url'" in failed["error"], record["columns"]) == (1, True, {"tag": "a"})
    assert_same(record, whyword.explain(model, MESSAGES, tools=TOOLS))


def test_one_row_is_taken_by_its_id_with_a_turn_and_a_focus(explain, model, tmp_path):
    rows = [{"id": "a", "traj": PICTURED}, {"id": 7, "traj": MESSAGES, "label": "solved"}]
    flags = "--id", 7, "--turn", 4, "--focus", "the café", "--format", "json"
    status, out, _ = explain(rows, *flags, "--output", tmp_path / "call.html")
    record = json.loads(out)
    assert (status, record["id"], record["label"]) == (0, 7, "solved")
    assert_same(record, whyword.explain(model, MESSAGES, turn=4, focus="the café"))
    assert "café" in (tmp_path / "call.html").read_text()


@pytest.mark.parametrize(
    ("ids", "flags", "message"),
    [
        (
            "ab",
            ["--id", "c"],
            "None of the 2 rows has the id 'c'. The ids are in the column 'id', such as 'a'",
        ),
        ("aa", ["--id", "a"], "Line 1 and line 2 both have the id 'a'"),
        ("ab", ["--id", "b", "--turn", 3], "Line 2: Turn 3 is no answer of the assistant"),
        ("ab", ["--focus", "good"], "use --focus-column"),
    ],
)
def test_a_row_that_cannot_be_taken_is_refused(explain, ids, flags, message):
    status, out, err = explain([{"id": each, "messages": MESSAGES} for each in ids], *flags)
    assert (status, out, message in err) == (2, "", True), err


def test_a_note_names_turn_if_the_model_must_write_the_answer(explain):
    _, _, err = explain([{"messages": MESSAGES[:4]}], "--max-new-tokens", 2, "--method", "random")
    assert "so the model writes one. To explain a logged answer, pass --turn." in err


@pytest.mark.parametrize("command", [(*EXPLAIN, "--input"), ("compare", *EXPLAIN[1:], "--data")])
@pytest.mark.parametrize("name", ["chat.jsonl", "ragas.jsonl"])
def test_a_classifier_refuses_a_log_once(run, command, name):
    status, out, err = run(*command, zoo.FIXTURES / "tables" / name)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert f"The inputs in {name} are lists of documents or messages" in err


def test_by_sentence_is_refused_for_a_model_that_writes_nothing(run):
    status, _, err = run(*EXPLAIN, "it is good", "--by-sentence")
    assert (status, "--by-sentence is for a generated answer" in err) == (2, True)


@pytest.mark.parametrize(
    ("row", "begun", "changed"),
    [
        ({"messages": MESSAGES}, ["--turn", 4], ["--turn", 2]),
        ({"messages": MESSAGES}, ["--turn", 4], []),
        (
            {"text": QUESTION, "a": ANSWER},
            ["--answer-column", "a"],
            ["--answer-column", "a", "--by-sentence"],
        ),
    ],
)
def test_a_run_resumes_only_with_the_same_turn_and_by_sentence(explain, tmp_path, row, begun, changed):
    output = "--output", (path := tmp_path / "out.jsonl")
    assert explain([row] * 2, *begun, *output)[0] == 0
    whole = records(path)
    path.write_text(first := path.read_text().splitlines(keepends=True)[0])
    status, _, err = explain([row] * 2, *changed, *output)
    assert (status, "cannot resume" in err, path.read_text()) == (2, True, first)
    assert explain([row] * 2, *begun, *output)[0] == 0
    assert records(path) == whole


@pytest.mark.parametrize(
    ("rows", "flags", "parts"),
    [
        ([RAGAS], ["--unit", "segment"], ["document 1", "document 2", "question"]),
        ([{"text": "good", "a": ANSWER}], ["--answer-column", "a", "--by-sentence"], ["context"]),
    ],
)
def test_a_csv_has_the_columns_of_verdicts(explain, tmp_path, rows, flags, parts):
    assert explain(rows, *flags, "--output", tmp_path / "out.csv")[0] == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        found = list(csv.DictReader(file))
    assert ([row["part"] for row in found], found[0]["answer"]) == (parts, ANSWER)
    assert "sourced" in found[0]["verdicts"]


def test_explain_many_takes_lists_arrays_and_a_logs_rows(model):
    frame = pd.DataFrame([RAGAS])
    inputs = [np.array(MESSAGES, dtype=object), PICTURED, *frame.to_dict("records")]
    with pytest.warns(whyword.ExplanationWarning, match=r"Text 1: Not explained.*'image_url'"):
        first, failed, last = whyword.explain_many(model, inputs)
    assert_same(first.to_dict(), whyword.explain(model, MESSAGES))
    assert_same(last.to_dict(), whyword.explain(model, DOCUMENTS, text_pair=QUESTION, answer=ANSWER))
    assert (failed.id, last.id) == ("1", "2")
    with pytest.raises(whyword.InputError, match="Put the conversation in a list"):
        whyword.explain_many(model, MESSAGES)
    with pytest.raises(whyword.InputError, match=r"Text 1: .*'image_url'"):
        whyword.predict(model, [MESSAGES, PICTURED])


def test_texts_first_deletes_any_document_and_spares_the_question(model):
    def later_first(probe, rng):
        return np.arange(len(probe.embeddings)) ** 4.0

    def log_probability(documents):
        return whyword.explain(model, documents, text_pair=QUESTION, answer=ANSWER, method="random").score

    comparison = whyword.compare(model, [RAGAS], methods=[later_first], metrics=[DROP], unit="segment")
    (detail,) = comparison.details
    assert [each["name"] for each in detail["segments"]] == ["document 1", "document 2", "question"]
    (name,) = set(detail["scores"]) - {"random"}
    assert detail["scores"][name][1] > detail["scores"][name][0]
    tokens = int(model.task.encode(whyword.Example(DOCUMENTS, answer=ANSWER), None, None).answer.sum())
    drop = (log_probability(DOCUMENTS) - log_probability([DOCUMENTS[0], ""])) / tokens
    assert detail["metrics"][name][DROP] == pytest.approx(drop, abs=1e-4)


@pytest.mark.filterwarnings("ignore::whyword.ExplanationWarning")
def test_saved_explanations_of_lists_score_as_the_method_does(model, tmp_path):
    def values(*examples, **keywords):
        comparison = whyword.compare(model, *examples, metrics=[DROP], **keywords)
        whyword.save(comparison, tmp_path / "report.html")
        return [next(iter(each["metrics"].values()))[DROP] for each in comparison.details]

    plain, with_calls = [RAGAS, [*MESSAGES[:2], MESSAGES[-1]]], [whyword.Example(MESSAGES, turn=4)]
    saved = [
        whyword.Explanation.from_dict(each.to_dict())
        for each in whyword.explain_many(model, plain + with_calls, method="occlusion")
    ]
    live = values([*plain, *with_calls, PICTURED], methods=["occlusion"])
    assert values(explanations=saved[:2]) == pytest.approx(live[:2], abs=1e-4)
    assert values(plain + with_calls, explanations=saved) == pytest.approx(live, abs=1e-4)
    with pytest.raises(whyword.InputError, match=r"have tool calls.*--data"):
        values(explanations=saved)


def test_flip_refuses_a_list(model):
    with pytest.raises(whyword.InputError, match="flip edits a text or a pair, not a list"):
        whyword.flip(model, DOCUMENTS)

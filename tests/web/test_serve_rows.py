"""The rows of `whyword serve --data`."""

import json

import pytest
import zoo
from live_server import PATIENCE, Held, by_words, reply_of, served, until

import whyword
from whyword.data.example import Dataset, Example
from whyword.web.bodies import RowQuery
from whyword.web.limits import RefusalError
from whyword.web.model import LiveModel
from whyword.web.rows import LiveRows
from whyword.web.table import table_of

REVIEWS = zoo.FIXTURES / "release-0.1.0" / "reviews.csv"


def rows_of(examples, function=by_words, labels=None):
    """Returns the function that gives a page of the examples, once all are predicted."""
    tables = iter([None, table_of(Dataset(examples, "table"))])
    rows = LiveRows(tables.__next__, LiveModel(whyword.load(function, classes=["bad", "good"])), labels or {})
    assert not rows.advance()
    with pytest.raises(RefusalError, match="still being read"):
        rows.page(RowQuery())
    while rows.advance():
        pass
    return lambda **query: rows.page(RowQuery(**query))


def test_rows_have_the_library_s_predictions_and_errors(tiny):
    with served(tiny, REVIEWS) as client:
        table, errors = client.finished_rows("limit=200"), client("/api/rows?errors=true")
        assert client("/api/rows?offset=3&limit=2")["rows"] == table["rows"][3:5]
        assert client(f"/api/rows?offset={10**30}")["rows"] == []
        assert client.call("/api/rows?limit=201")[0] == client.call("/api/rows?file=a.csv")[0] == 422
    assert table["total"] == table["predicted"] == len(table["rows"]) > 20
    wrong = []
    for row, expected in zip(
        table["rows"], whyword.predict(tiny, [r["text"] for r in table["rows"]]), strict=True
    ):
        assert row["probabilities"] == pytest.approx(expected, abs=1e-5)
        wrong += [row] if row["labels"] != [max(expected, key=expected.get)] else []
    assert errors["rows"] == wrong != []
    assert table["errors"] == errors["matches"] == len(wrong)
    manual = (zoo.ROOT / "docs" / "serve.md").read_text()
    assert not [key for key in [*table, *wrong[0]] if f"`{key}`" not in manual]


def test_rows_carry_the_named_columns_of_answers_and_focuses(tiny, tmp_path):
    data = tmp_path / "answers.csv"
    data.write_text("text,reply,part\nIs it good?,Yes it is,Yes\nIs it bad?,,\n")
    with served(tiny, data, answer_column="reply", focus_column="part") as client:
        rows = client.finished_rows()["rows"]
    assert [(row["answer"], row["focus"]) for row in rows] == [("Yes it is", "Yes"), (None, None)]


def test_search_ignores_case_and_spacing_and_reads_every_cell():
    texts = ["Cafe\u0301  STRASSE", "a.c \ud800", "abc"]
    page = rows_of([Example(text, columns={"source": f"app{n}"}) for n, text in enumerate(texts)])
    for search, ids in {"café straße": ["0"], "a.c": ["1"], "APP2": ["2"], "source": []}.items():
        assert [row["id"] for row in page(search=search)["rows"]] == ids
    failed = json.loads(json.dumps(page()))["rows"][1]
    assert (failed["probabilities"], "surrogate" in failed["error"], page()["errors"]) == (None, True, None)


def test_whole_words_are_found_first():
    page = rows_of([Example(text) for text in ("woman", "A man.", "mañana", "many", "man (1")])
    assert [row["id"] for row in page(search="man")["rows"]] == ["1", "4", "0", "3"]
    assert [page(search=search)["matches"] for search in ("man (", " ", "\\E")] == [1, 5, 0]


def test_labels_are_matched_to_the_model_s_or_else_no_error_is_counted():
    examples = [Example("good", labels="0"), Example("good", labels="1"), Example("bad")]
    unmatched, matched = rows_of(examples)(), rows_of(examples, labels={"0": "bad", "1": "good"})()
    assert (unmatched["errors"], "--labels 0=bad,1=good" in unmatched["warnings"][0]) == (None, True)
    found = [(row["labels"], row["wrong"]) for row in matched["rows"]]
    assert found == [(["bad"], True), (["good"], False), ([], None)]


def test_a_multi_label_row_is_wrong_unless_all_its_labels_are_right():
    examples = [Example("a", labels=["bad", "good"]), Example("a", labels="bad"), Example("a")]
    page = rows_of(examples, lambda texts: [[0.9, 0.8]] * len(texts))
    assert [row["wrong"] for row in page()["rows"]] == [False, True, True]


def test_a_function_that_keeps_failing_is_not_called_for_every_row():
    page = rows_of(
        [Example(f"row {n}") for n in range(200)],
        lambda texts: 1 / 0 if "row" in texts[0] else by_words(texts),
    )
    assert (page()["predicted"], page()["finished"]) == (64, True)
    assert "No further rows" in page()["warnings"][0]


def test_a_request_interrupts_the_rows_which_are_then_all_predicted(tmp_path):
    (path := tmp_path / "rows.txt").write_text("hold on\nA good film\nA dull film\n")
    function = Held()
    with served(whyword.load(function, classes=["bad", "good"], token_budget=1), path) as client:
        assert function.entered.wait(PATIENCE)
        assert [row["probabilities"] for row in client("/api/rows")["rows"]] == [None] * 3
        typed = client.send("/api/predict", {"text": "typed"})
        until(lambda: client.worker._waiting)
        function.release.set()
        assert reply_of(typed)[0] == 200
        assert [row["predictions"] for row in client.finished_rows()["rows"]] == [["good"], ["good"], ["bad"]]
    assert function.texts[-5:] == ["hold on", "typed", "hold on", "A good film", "A dull film"]


def test_columns_that_are_named_as_the_models_labels_are_the_true_labels():
    marks = [{"bad": "0", "Good": "1"}, {"bad": "1", "Good": "0"}]
    page = rows_of(
        [Example("good", columns=each) for each in marks], lambda texts: [[0.1, 0.9]] * len(texts)
    )()
    assert ([row["labels"] for row in page["rows"]], page["errors"]) == ([["good"], ["bad"]], 1)


def test_a_row_with_an_empty_cell_among_its_label_columns_is_no_error():
    marks = [{"bad": "1", "good": "1"}, {"bad": "0", "good": "0"}, {"bad": "", "good": "1"}]
    page = rows_of([Example("a", columns=each) for each in marks], lambda texts: [[0.9, 0.8]] * len(texts))()
    assert ([row["wrong"] for row in page["rows"]], page["errors"]) == ([False, True, None], 1)


def test_apostrophes_are_equal_in_a_search():
    page = rows_of([Example("I don\u2019t"), Example("I don't"), Example("I do")])
    assert [page(search=search)["matches"] for search in ("don't", "don\u2019t")] == [2, 2]


def test_rows_are_sorted_by_confidence_and_those_without_a_prediction_come_last():
    page = rows_of([Example(text) for text in ("good", "\ud800", "bad bad", "a", "superb")])
    orders = {"file": "01234", "most_confident": "24031", "least_confident": "30421"}
    assert {order: "".join(row["id"] for row in page(order=order)["rows"]) for order in orders} == orders


def test_a_multi_label_error_is_as_confident_as_its_surest_mistake():
    outputs = {"0": [0.999, 0.4], "1": [0.8, 0.05], "2": [0.7, 0.99]}
    examples = [Example(text, labels=["bad", "good"]) for text in outputs]
    page = rows_of(examples, lambda texts: [outputs.get(text, [0.9, 0.8]) for text in texts])
    assert [row["id"] for row in page(order="most_confident")["rows"]] == ["1", "2", "0"]


def test_a_log_is_refused_once_for_a_model_that_reads_no_lists():
    with pytest.raises(whyword.InputError, match="Use a language model"):
        rows_of([Example(["One document.", "Another."])])

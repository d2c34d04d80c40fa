"""The JSON routes of `whyword serve`, against the library's own results."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import task_zoo
import zoo
from live_server import by_words, served

import whyword
from whyword import InputError, methods
from whyword.web import bodies

TEXT = "The plot is thin, but the acting is superb."


@pytest.fixture(scope="module")
def client():
    with served(whyword.load(zoo.TINY_BERT, device="cpu")) as client:
        yield client


def timeless(record):
    """Returns a record as JSON has it, without its seconds."""
    return json.loads(json.dumps(record | {"cost": record["cost"] | {"seconds": 0}}))


def test_every_method_gives_the_library_s_record(client, tiny):
    assert client("/api/model")["methods"] == list(methods.METHODS)
    for name in methods.METHODS:
        expected = whyword.explain(tiny, "Never dull.", method=name).to_dict()
        assert timeless(client("/api/explain", {"text": "Never dull.", "method": name})) == timeless(
            expected
        ), name


@pytest.mark.parametrize(
    "keywords",
    [
        {"target": 0, "unit": "token"},
        {"method": "smoothgrad:samples=3", "seed": 7, "text_pair": "Not bad 🙂"},
        {"against": 1, "target": 0},
        {"interactions": 3},
    ],
)
def test_fields_are_the_keywords_of_explain(client, tiny, keywords):
    expected = whyword.explain(tiny, TEXT, **keywords).to_dict()
    assert timeless(client("/api/explain", {"text": TEXT, **keywords})) == timeless(expected)


def test_a_flip_is_the_library_s_record(client, tiny):
    expected = whyword.flip(tiny, TEXT, max_calls=60, top=2).to_dict()
    assert expected["flips"]
    assert client("/api/flip", {"text": TEXT, "max_calls": 60, "top": 2}) == expected


def test_a_prediction_reports_truncation(client, tiny):
    reply = client("/api/predict", {"text": TEXT * 200})
    assert reply["probabilities"] == whyword.predict(tiny, [TEXT * 200])[0]
    assert "truncated" in reply["warnings"][0]


@pytest.mark.parametrize(
    "name",
    ["generation", "prompted", "zero-shot", "question answering", "tagging", "similarity", "function"],
)
def test_every_task_is_served(name):
    setup = task_zoo.setups()[name]
    body, expected = {"text": task_zoo.TEXT, **setup.example}, setup.explain().to_dict()
    with served(setup.classifier) as client:
        about, prediction = client("/api/model"), client("/api/predict", body)
        assert timeless(client("/api/explain", body)) == timeless(expected)
        flip_status, _ = client.call(
            "/api/flip", {k: v for k, v in body.items() if k != "answer"} | {"max_calls": 9}
        )
    assert prediction.pop("probabilities") == pytest.approx(expected["probabilities"])
    assert prediction.pop("score", 0) == pytest.approx(expected.get("score", 0))
    assert all(prediction.get(key) == expected.get(key) for key in ("task", "answer", "focus"))
    assert expected["method"].partition(":")[0] == about["default_method"]
    assert not set(about["methods"]) & set(setup.refused)
    assert about["flips"] == (flip_status == 200) == (name != "similarity")
    if name == "function":
        assert "token" not in about["units"]
        with pytest.raises(InputError, match=f"Use {', '.join(about['methods'])}."):
            setup.explain(method="gates")


def test_twenty_clients_get_their_own_answers(client, tiny):
    texts = [f"{'very ' * number}{word}" for number in range(10) for word in ("dull", "superb")]
    expected = [timeless(whyword.explain(tiny, text).to_dict()) for text in texts]

    def visit(text):
        client.send("/api/explain", {"text": f"{text} and abandoned", "method": "shapley"}).close()
        return client("/api/predict", {"text": text}), timeless(client("/api/explain", {"text": text}))

    with ThreadPoolExecutor(20) as pool:
        predictions, explanations = zip(*pool.map(visit, texts), strict=True)
    assert list(explanations) == expected
    for prediction, record in zip(predictions, expected, strict=True):
        assert prediction["probabilities"] == pytest.approx(record["probabilities"], abs=1e-5)


def test_a_function_s_outputs_are_remembered_for_one_text_only():
    classifier = whyword.load(by_words, classes=["bad", "good"])
    with served(classifier) as client:
        for number in range(5):
            client("/api/explain", {"text": f"good {number}"})
        assert len(classifier.engine.known) == 4


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/predict", b"text=a", 400, "not a JSON object"),
        ("/api/predict", b"[" * 100_000, 400, "not a JSON object"),
        ("/api/predict", b'{"text": "\\ud800"}', 400, "not a JSON object"),
        ("/api/predict", ["a"], 400, "not a JSON object"),
        ("/api/predict", {}, 422, "text is missing"),
        ("/api/predict", {"txt": "a"}, 422, "Did you mean 'text'"),
        ("/api/predict", {"text": 1}, 422, "text cannot be 1"),
        ("/api/predict", {"text": " "}, 422, "empty"),
        ("/api/predict", {"text": "a", "focus": "a"}, 422, "no use for focus"),
        ("/api/predict", {"text": "a" * 50_001}, 413, "50,001 characters"),
        ("/api/explain", {"text": "a", "model": "other"}, 422, "Unknown field 'model'"),
        ("/api/explain", {"text": "a", "method": "examples/bag_of_words.py:pipeline"}, 422, "Unknown method"),
        ("/api/explain", {"text": "a", "method": "smoothgrad:samples=1000000"}, 422, "2,000,000 passes"),
        ("/api/explain", {"text": "a " * 400, "method": "shapley:samples=9000"}, 422, "9,000 passes"),
        ("/api/explain", {"text": "xq" * 30, "method": "shapley:samples=9000,players=token"}, 422, "passes"),
        ("/api/explain", {"text": "a", "target": "neutral"}, 422, "Unknown label"),
        ("/api/explain", {"text": "a", "unit": "page"}, 422, "'word', 'token'"),
        ("/api/explain", {"text": "a", "interactions": 51}, 422, "50"),
        ("/api/flip", {"text": "a", "fill_model": "other"}, 422, "Unknown field 'fill_model'"),
        ("/api/flip", {"text": "a", "max_calls": 10**9}, 422, "2000"),
        ("/page/drop", {"text": "a", "start": 3, "end": 4}, 422, "no text"),
        ("/page/save", {"records": [{"format": 1}]}, 422, "record"),
        ("/api/rows", None, 404, "--data"),
        ("/api/explain", None, 405, "POST"),
        ("/page/page.html", None, 404, "no route"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_is_one_line_of_json_with_its_cause(client, path, body, status, cause):
    found, reply = client.call(path, body)
    assert (found, list(reply)) == (status, ["error"])
    assert cause in reply["error"]
    assert "\n" not in reply["error"]


def test_a_failing_model_is_the_server_s_error_and_the_server_goes_on():
    def fragile(texts):
        return by_words(texts) if "boom" not in texts else 1 / 0

    with served(whyword.load(fragile, classes=["bad", "good"])) as client:
        status, reply = client.call("/api/predict", {"text": "boom"})
        assert (status, "ZeroDivisionError" in reply["error"]) == (500, True)
        assert client("/api/predict", {"text": "good"})["probabilities"]["good"] > 0.9


@pytest.mark.parametrize(
    ("text", "start", "end", "left"),
    [
        ("never dull.", 6, 10, "never."),
        ("🙂 a\nb c", 4, 5, "🙂 a\nc"),
        ("Hi. Go on.", 0, 3, "Go on."),
        ("a", 0, 1, ""),
    ],
)
def test_dropping_mends_the_spaces(client, text, start, end, left):
    assert client("/page/drop", {"text": text, "start": start, "end": end}) == {"text": left}


def test_the_manual_names_every_field(client):
    manual = (zoo.ROOT / "docs" / "serve.md").read_text()
    fields = [*bodies.ExplainBody.model_fields, *bodies.FlipBody.model_fields, *bodies.RowQuery.model_fields]
    assert not [name for name in [*fields, *client("/api/model")] if f"`{name}`" not in manual]

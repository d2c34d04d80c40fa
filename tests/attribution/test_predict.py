"""Predictions without explanations."""

from itertools import count, islice

import pandas as pd
import pytest
import zoo
from task_zoo import TEXT, setups

import whyword
from whyword import Example, InputError
from whyword.attribution.prediction import logits_of

LONG = "a good film . " * 50


@pytest.mark.parametrize("long", ["truncate", "window"])
def test_logits_give_the_probabilities_of_an_explanation(tiny, long):
    examples = [Example("It is dull."), Example(LONG), Example("Is it?", text_pair="It is good.")]
    for example, (logits, head, warnings, read) in zip(
        examples, logits_of(tiny, examples, long), strict=True
    ):
        explained = whyword.explain(
            tiny, example.text, text_pair=example.text_pair, method="random", long=long
        )
        assert head.probabilities(logits).tolist() == pytest.approx(
            [*explained.probabilities.values()], abs=1e-5
        )
        assert warnings == explained.warnings
        seen = [unit.end for unit in explained.units if unit.score is not None]
        assert (read and read[0]) == ((0, seen[-1]) if warnings else None)


def test_logits_are_lazy_and_a_bad_text_gives_its_error_in_place(tiny):
    endless = (Example("good" if number % 2 else " ") for number in count())
    assert [isinstance(each, InputError) for each in islice(logits_of(tiny, endless, "error"), 3)] == [
        1,
        0,
        1,
    ]


def test_a_function_gets_the_texts_unchanged_in_one_call():
    calls = []
    model = whyword.load(lambda texts: calls.append(texts) or [[0.25, 0.75]] * len(texts), classes=["a", "b"])
    calls.clear()
    found = list(logits_of(model, [Example(" One.\n\nTwo "), Example("Three")], "error"))
    assert calls == [[" One.\n\nTwo ", "Three"]]
    assert found[1].head.probabilities(found[1].logits).tolist() == pytest.approx([0.25, 0.75])


def test_predict_gives_the_stock_model_s_probabilities():
    model, tokens = zoo.build("bert")
    classifier, texts = whyword.load(model, tokens), pd.Series(["it is good", "bad"], index=[5, 3])
    expected = [zoo.stock_logits(model, tokens, text).softmax(0).tolist() for text in texts]
    found = whyword.predict(classifier, texts)
    assert found == [
        pytest.approx(dict(zip(classifier.labels, row, strict=True)), abs=1e-5) for row in expected
    ]
    assert whyword.predict(classifier, []) == []


def test_predict_warns_once_of_all_truncated_texts(tiny):
    with pytest.warns(whyword.ExplanationWarning, match="2 times, first: Text 1: .* truncated") as caught:
        whyword.predict(tiny, ["good", LONG, LONG * 2])
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("texts", "keywords", "message"),
    [
        (pd.Series(["good", None]), {}, "Text 1: The text must be a string"),
        ([LONG], {"long": "error"}, "Text 0: The text has"),
        (["good"], {"long": "cut"}, "Unknown value of long"),
        ("good", {}, "Put a single text in a list"),
    ],
)
def test_predict_refuses_what_it_cannot_read(tiny, texts, keywords, message):
    with pytest.raises(InputError, match=message):
        whyword.predict(tiny, texts, **keywords)


@pytest.mark.parametrize("setup", setups().values(), ids=setups())
def test_predict_agrees_with_an_explanation_on_every_task(setup):
    expected = pytest.approx(setup.explain(method="random").probabilities, rel=1e-4)
    assert whyword.predict(setup.classifier, [Example(TEXT, **setup.example)]) == [expected]

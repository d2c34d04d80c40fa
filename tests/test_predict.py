"""Predictions without explanations."""

from itertools import count, islice

import pytest

import whyword
from whyword import Example, InputError
from whyword.attribution.prediction import logits_of

LONG = "a good film . " * 50


@pytest.mark.parametrize("long", ["truncate", "window"])
def test_logits_give_the_probabilities_of_an_explanation(tiny, long):
    examples = [Example("It is dull."), Example(LONG), Example("Is it?", text_pair="It is good.")]
    for example, (logits, head, warnings) in zip(examples, logits_of(tiny, examples, long), strict=True):
        explained = whyword.explain(
            tiny, example.text, text_pair=example.text_pair, method="random", long=long
        )
        assert head.probabilities(logits).tolist() == pytest.approx(
            [*explained.probabilities.values()], abs=1e-5
        )
        assert warnings == explained.warnings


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

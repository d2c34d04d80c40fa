"""A served model as a classifier."""

import itertools
import math

import pytest
from fake_server import copying
from hypothesis import given
from hypothesis import strategies as st
from refusals import refusal

import whyword
from whyword.served.classes import from_class_on, listed_probabilities, named_class
from whyword.served.replies import ListedToken, placed

ASKED = {"classes": ["negative", "positive"], "prompt": "Review: {text}"}


def critic(prompt):
    return "Sorry?" if "???" in prompt else "Positive." if "superb" in prompt else "negative"


def odds(prompt):
    listed = {"Positive": 0.6, " pos": 0.2, "negative": 0.1} if "superb" in prompt else {"negative": 0.9}
    return {} if "???" in prompt else {token: math.log(p) for token, p in (listed | {"Well": 0.01}).items()}


def token(text, **rivals):
    rivals = {name.replace("_", " "): math.log(p) for name, p in rivals.items()}
    return ListedToken(text, rivals[text], tuple(rivals.items()))


def test_top_logprobs_add_up_the_spellings_and_bound_a_missing_class(serve):
    model = whyword.load(serve("chat", "logprobs", model=critic, rivals=odds).url, **ASKED)
    with pytest.warns(whyword.ExplanationWarning, match="not among the server's top_logprobs"):
        good, bad = whyword.predict(model, ["a superb film", "a film"])
    assert good == pytest.approx({"negative": 1 / 9, "positive": 8 / 9})
    assert bad == pytest.approx({"negative": 90 / 91, "positive": 1 / 91})
    found = whyword.explain(model, "a superb film")
    assert [unit.score for unit in found.units] == pytest.approx([0, math.log(8 * 90), 0], abs=1e-6)
    assert found.extra["served"] == {"model": "toy", "reads": "top_logprobs", "noise": 0}


def test_a_scoring_server_gives_each_class_its_log_probability(serve):
    model = whyword.load((fake := serve("chat", "prompt_logprobs")).url, **ASKED, max_calls=13)
    gap = copying("positive", "positive") - copying("positive", "negative")
    assert whyword.predict(model, ["positive"])[0]["positive"] == pytest.approx(1 / (1 + math.exp(-gap)))
    fake.requests.clear()
    assert whyword.explain(model, "it is a positive film").cost.forward == len(fake.calls) <= 13


def test_text_alone_gives_the_named_class(serve):
    model = whyword.load(serve("chat", model=critic).url, **ASKED)
    found = whyword.explain(model, "a superb film", method="occlusion")
    assert (found.target, found.probabilities["positive"]) == ("positive", pytest.approx(1))
    assert [unit.score > 0 for unit in found.units] == [False, True, False]
    assert "'Sorry?', which is none of negative, positive" in refusal(whyword.explain, model, "???")
    assert whyword.flip(model, "a superb film").flips[0].text == "a film"


def test_a_stand_in_proposes_and_the_served_model_gives_the_effects(serve, local_parts):
    local, fake = whyword.load(*local_parts, **ASKED), serve("chat", "logprobs", model=critic, rivals=odds)
    found = whyword.explain(whyword.load(fake.url, **ASKED, stand_in=local), "a superb film")
    own = whyword.explain(local, "a superb film", target="positive")
    assert [unit.score for unit in found.units] == pytest.approx([unit.score for unit in own.units])
    assert [unit.effect for unit in found.units] == pytest.approx([0, math.log(8 * 90), 0])


def test_noise_is_measured_and_told(serve):
    shares = itertools.cycle([0.55, 0.9, 0.7])
    fake = serve("chat", "logprobs", model=critic, rivals=odds)
    model = whyword.load(fake.url, **ASKED)

    def noisy(body):
        content = [{"token": "negative", "logprob": math.log(next(shares))}]
        content[0]["top_logprobs"] = [dict(content[0]), {"token": "positive", "logprob": math.log(0.1)}]
        return 200, {"choices": [{"message": {"content": "negative"}, "logprobs": {"content": content}}]}

    fake.trouble = noisy
    found = whyword.explain(model, "film", method="occlusion")
    assert found.extra["served"]["noise"] == pytest.approx(math.log(0.7 / 0.55))
    assert any("may be noise" in each for each in found.warnings)


def test_classes_that_begin_alike_are_told_apart_by_later_tokens():
    tokens = [token("very", very=0.8, bad=0.1), token(" good", _good=0.75, _bad=0.25)]
    assert listed_probabilities(tokens, ["very good", "very bad", "bad"]) == pytest.approx([0.6, 0.2, 0.1])
    other_word = [token("neu", neu=0.9), token("ron", ron=0.9, tral=0.1)]
    assert listed_probabilities(other_word, ["neutral", "happy"]) == pytest.approx([0.09, 0])
    assert listed_probabilities([token("nobody", nobody=0.5, No=0.25)], ["no", "yes"]) == [0.25, 0]


def test_a_class_after_other_words_is_read_where_it_stands():
    tokens = token("It's", **{"It's": 1}), token(" bad", _bad=0.75, _good=0.25), token(".", **{".": 1})
    assert listed_probabilities(from_class_on(tokens, ["good", "bad"], 1), ["good", "bad"]) == [0.25, 0.75]


@pytest.mark.parametrize(
    ("answer", "position"),
    [
        ("**Not spam**", 1),
        ("It is spam.", 0),
        ("Spam, and not spam", 0),
        ("Either spam or not spam", None),
        ("It isn't spam", None),
        ("spammer", None),
        ("<think>spam?</think> not spam", 1),
    ],
)
def test_the_class_that_a_text_names(answer, position):
    assert named_class(answer, ["spam", "not spam"]) == position


@given(st.text("ab é猫🦄", min_size=1, max_size=12).map(str.strip).filter(bool), st.data())
def test_tokens_that_split_characters_are_placed_in_the_answer(answer, data):
    raw = answer.encode()
    cuts = sorted({0, len(raw), *data.draw(st.lists(st.integers(0, len(raw))))})
    pieces = [raw[start:end].decode(errors="replace") for start, end in itertools.pairwise(cuts)]
    found = placed([ListedToken("prompt:", -100), *(ListedToken(each, -1) for each in pieces)], answer)
    assert [each.log_probability for each in found] == [-1] * len(pieces)
    assert (min(each.place for each in found)[0], found[-1].place[1]) == (0, len(answer))
    for piece, ((start, end), _) in zip(pieces, found, strict=True):
        assert piece == answer[start:end] or not answer.isascii()


def test_tokens_of_another_text_are_refused():
    assert "do not spell" in refusal(placed, [ListedToken("It", -1), ListedToken(" was", -1)], "It is")

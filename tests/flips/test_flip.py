"""`flip` on functions, against exhaustive search and against the function itself."""

import re
import zlib
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from tests.support.flip_models import Counting, sentiment

import whyword
from whyword import InputError
from whyword.text.deletion import edited
from whyword.text.units import words

WORDS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"]


def erratic(seed, whole, lead):
    """Gives unrelated outputs for different texts, so that no guide and no estimate is of any use."""

    def function(text):
        logits = np.random.default_rng([seed, zlib.crc32(text.encode())]).normal(size=3)
        return softmax(logits + np.array([9 if text == whole else lead, 0, 0]))

    return function


def lacking(own, positions):
    return " ".join(word for position, word in enumerate(own) if position not in positions)


@given(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=7),
    st.integers(0, 99),
    st.sampled_from([1.5, 3, 4]),
    st.sampled_from([None, 2]),
    st.sampled_from([1, 2, 5, 9, 14, 20, 40, 128]),
)
def test_every_claim_holds_against_exhaustive_search(own, seed, lead, target, max_calls):
    text = " ".join(own)
    model = Counting(erratic(seed, text, lead), "abc")
    flips = model.flip(text, target=target, max_calls=max_calls)

    def is_flip(positions):
        label = model.function(lacking(own, positions)).argmax()
        return label != 0 if target is None else label == target

    sets = [set(each) for size in range(1, len(own)) for each in combinations(range(len(own)), size)]
    fewest = min((len(each) for each in sets if is_flip(each)), default=None)
    for flip in flips:
        positions = {edit.start // 4 for edit in flip.edits}
        assert flip.text == lacking(own, positions) != ""
        assert flip.text in model.sent
        assert flip.label == "abc"[model.function(flip.text).argmax()]
        assert flip.probability == pytest.approx(model.function(flip.text).max())
        assert is_flip(positions)
        assert not any(is_flip(positions - {each}) for each in positions)
        assert not flip.shortest or len(positions) == fewest
    assert [len(flip.edits) for flip in flips] == sorted(len(flip.edits) for flip in flips)
    assert len({flip.text for flip in flips}) == len(flips)
    assert all(lacking(own, each) in model.sent for each in sets if len(each) <= flips.search.complete)
    assert not flips.search.exhausted or all(lacking(own, each) in model.sent for each in sets)
    assert "" not in model.sent
    if max_calls == 128:  # enough for every set
        assert flips[0].shortest if fewest else flips.search.exhausted and not flips
    assert whyword.Flips.from_dict(flips.to_dict()) == flips


def test_the_record_has_the_promised_keys():
    record = Counting(sentiment).flip("It is bad, but great (really good).").to_dict()
    assert (record["format"], record["label"]) == (1, "yes")
    assert record["flips"][0] == {
        "text": "It is bad, but (really good).",
        "text_pair": None,
        "label": "no",
        "probability": pytest.approx(expit(1)),
        "labels": None,
        "edits": [{"segment": 0, "start": 15, "end": 20, "with": ""}],
        "shortest": True,
    }


@pytest.mark.parametrize("needed", [3, 6, 10])
def test_a_flip_of_many_edits_is_found(needed):
    flips = Counting(sentiment).flip(" ".join(f"w{i} good" for i in range(needed)))
    assert flips[0].text == " ".join(f"w{i}" for i in range(needed))
    assert flips[0].shortest == (needed == 3)


def test_two_words_are_found_among_two_thousand():
    own = [f"w{i}" for i in range(2000)]
    own[333], own[1500] = "good", "great"
    flips = Counting(sentiment).flip(" ".join(own))
    assert flips[0].text == lacking(own, {333, 1500})
    assert (flips[0].shortest, flips.search.complete, flips.search.guide) == (False, 0, "passages")


def test_the_search_ends_on_a_text_of_one_repeated_word():
    flips = Counting(sentiment).flip("so " * 20)
    assert (len(flips), flips.search.exhausted) == (0, False)


def test_both_texts_of_a_pair_are_edited_and_neither_is_emptied():
    model = Counting(lambda pair: sentiment(" ".join(pair)))
    (flip,) = model.flip("so good", text_pair="great fun")
    assert (flip.text, flip.text_pair) == ("so", "fun")
    assert [edit[:3] for edit in flip.edits] == [(0, 3, 7), (1, 0, 5)]
    flips = model.flip("so good", text_pair="great")
    assert (len(flips), flips.search.exhausted) == (0, True)
    assert all(first and second for first, second in model.sent)


def test_a_multi_label_model_flips_when_a_label_comes_or_goes():
    def function(text):
        return [0.9 if "rude" in text else 0.1, 0.8, 0.2 if "not" in text else 0.7]

    model = Counting(function, ["toxic", "english", "spam"])
    flips = model.flip("rude but not spam")
    assert flips.labels == ("toxic", "english")
    assert [(flip.label, flip.probability, flip.labels) for flip in flips] == [
        ("toxic", pytest.approx(0.1), ("english",)),
        ("spam", pytest.approx(0.7), ("toxic", "english", "spam")),
    ]
    assert [flip.text for flip in model.flip("rude but not spam", target="spam")] == ["rude but spam"]
    with pytest.raises(InputError, match="already predicts 'english'"):
        model.flip("rude but not spam", target="english")


def test_a_function_never_gets_more_calls_than_it_was_loaded_with():
    model, text = Counting(lambda text: [0.1, 0.9], max_calls=7), " ".join(WORDS)
    assert (model.flip(text).search.calls, model.flip(text).warnings) == (7, ())
    assert model.flip(text, max_calls=3).search.calls == 3
    with pytest.warns(whyword.ExplanationWarning, match="loaded with max_calls=7"):
        assert model.flip(text, max_calls=50).search.max_calls == 7


def test_a_function_that_fails_on_an_edited_text_is_an_error():
    with pytest.raises(InputError, match="The function failed: it raised KeyError"):
        Counting(lambda text: {"a b": [0.1, 0.9]}[text]).flip("a b")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": " "}, "text is empty"),
        ({"text": 3}, "must be a string"),
        ({"max_calls": 0}, "max_calls must be a whole number"),
        ({"top": 0}, "top must be a whole number"),
        ({"target": "maybe"}, "Unknown label 'maybe'"),
        ({"target": "YES"}, "already predicts 'yes'"),
        ({"long": "cut"}, "Unknown value of long"),
        ({"focus": "good"}, "no focus"),
        ({"fill_model": 3}, "no masked language model"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Counting(sentiment).flip(**{"text": "so good"} | options)


@pytest.mark.parametrize(
    ("text", "changes", "expected"),
    [
        ("Slow, but never dull.", {4: ""}, "Slow, but never."),
        ("Slow, but never dull.", {1: ""}, "Slow but never dull."),
        ("Slow, but never dull.", {0: "", 1: "", 3: "", 4: "fun"}, "but fun."),
        ('a "very good" film', {2: ""}, 'a "good" film'),
        ('a "very good" film', {3: ""}, 'a "very" film'),
        ("a (very good), film", {2: "", 5: ""}, "a (good) film"),
        ('a very "good" film', {1: ""}, 'a "good" film'),
        ("it is dull , too", {2: ""}, "it is , too"),
        ("wait ... what", {3: ""}, "wait .. what"),
        ("good/bad", {1: ""}, "good bad"),
        ("one\n\ntwo three.\n", {1: ""}, "one\n\nthree.\n"),
    ],
)
def test_an_edit_leaves_natural_spacing(text, changes, expected):
    assert edited(text, list(words(text)), changes) == expected


@given(st.text("ab1 \n.,'\"()-\u00e9\U0001f600", min_size=1, max_size=14), st.data())
def test_editing_changes_only_the_chosen_words_and_white_space(text, data):
    places = list(words(text))
    chosen = data.draw(st.lists(st.sampled_from([None, ""]), min_size=len(places), max_size=len(places)))
    left = edited(text, places, {i: new for i, new in enumerate(chosen) if new is not None})
    expected = [text[slice(*place)] for place, new in zip(places, chosen, strict=True) if new is None]
    assert "".join(left.split()) == "".join(expected)
    assert re.findall(r"\w+", left) == re.findall(r"\w+", " ".join(expected))  # no two words run together
    assert "  " in text or "  " not in left

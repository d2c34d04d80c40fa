"""Units, their alignment with tokens, and awkward texts."""

from functools import cache

import numpy as np
import pytest
import regex
import transformers
import zoo
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from zoo import HARD_TEXTS, scores

import whyword
from whyword.text.alignment import align
from whyword.text.units import Span, graphemes, sentences, words

HARD = {case["id"]: case["text"] for case in HARD_TEXTS}
REFUSED = {"empty": "empty", "whitespace_only": "white space", "lone_surrogate": "lone surrogate U\\+D83D"}
TOKENIZERS = [
    "wordpiece",
    "bpe",
    "unigram",
    "bare_bpe",
    *(
        pytest.param(name, marks=pytest.mark.hub)
        for name in (
            zoo.DISTILBERT,
            "FacebookAI/roberta-base",
            "FacebookAI/xlm-roberta-base",
            "openai-community/gpt2",
        )
    ),
]
awkward = st.text(
    st.sampled_from("ab1 .,'-\n\u0301\u200d\u200b\U0001f600\U0001f1e8面の\x1c") | st.characters(codec="utf-8")
)


@cache
def with_tokenizer(name):
    tokens = transformers.AutoTokenizer.from_pretrained(name) if "/" in name else zoo.tokenizer(name)
    tokens.__deepcopy__ = lambda memo: tokens  # nothing else uses it, and a large one takes seconds to copy
    architecture = "bert" if tokens.mask_token else "gpt2"
    return whyword.load(*zoo.build(architecture, tokens, max_position_embeddings=128))


def cut(cutter, text):
    return [text[start:end] for start, end in cutter(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (HARD["contractions"], "It|isn't|well-made|;|I|can’t|pay|$|1,299.50|(|10|/|10|?|)"),
        ("'tis so--so, end.Next 3-D", "'|tis|so|-|-|so|,|end|.|Next|3-D"),
        (HARD["zero_width_inside"], "ter\u200brible|and|won\u00adder\u200cful"),
        ("ok👩‍👩‍👧🇨🇿 e\u0301!", "ok|👩‍👩‍👧|🇨🇿|e\u0301|!"),
        ("iPhone很好，ラーメン", "iPhone|很好|，|ラーメン"),
        ("यह फ़िल्म अच्छी है।", "यह|फ़िल्म|अच्छी|है|।"),
    ],
)
def test_words(text, expected):
    assert cut(words, text) == expected.split("|")


def test_sentences():
    expected = ["Dr. J. Smith paid 3.50 (really!)", '"Why?"', "a line\nbreak . . .", "Title", "好。", "坏"]
    text = 'Dr. J. Smith paid 3.50 (really!) "Why?" a line\nbreak . . . Title\r\n\r\n好。坏 '
    assert cut(sentences, text) == expected


@pytest.mark.parametrize("cutter", [words, sentences, lambda text: words(text, range(len(text)))])
@given(awkward)
def test_units_cover_all_but_white_space_and_split_no_grapheme(cutter, text):
    spans = list(cutter(text))
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert set(edges) <= {0, *(match.end() for match in regex.finditer(r"\X", text))}
    assert "".join("".join(cut(cutter, text)).split()) == "".join(text.split())
    assert all(piece.strip() for piece in cut(cutter, text))


@given(st.text(st.sampled_from("🇨🇿🇨🇿🇨🇿a \n\u0301\u200d\u0600👩"), max_size=30))
def test_graphemes_are_unicodes_own_also_in_runs_of_flags(text):
    assert graphemes(text) == regex.findall(r"\X", text)


def test_alignment_of_a_worked_example():
    units = [Span(0, 0, 3), Span(0, 3, 4), Span(0, 5, 6), Span(0, 8, 9), Span(1, 0, 2)]
    # The template, a token over two units, an empty one, a plain one, trailing space, the second text.
    alignment = align(
        [None, Span(0, 0, 4), Span(0, 5, 5), Span(0, 8, 9), Span(0, 9, 10), Span(1, 0, 2)], units
    )
    assert alignment.pool(np.array([99.0, 8, 1, 10, 100, 5])).tolist() == [6, 2, 0, 111, 5]
    assert alignment.seen.tolist() == [True, True, False, True, True]
    assert alignment.groups().tolist() == [-1, 0, 1, 1, 1, 2]


def assert_sound(explanation):
    texts = explanation.text, explanation.text_pair
    assert all(unit.text == texts[unit.segment][unit.start : unit.end] for unit in explanation.units)
    seen = [unit.score for unit in explanation.units if unit.score is not None]
    assert seen
    assert np.isfinite(seen).all()
    assert whyword.Explanation.from_dict(explanation.to_dict()) == explanation


@pytest.mark.parametrize("name", TOKENIZERS)
@pytest.mark.parametrize(
    ("method", "unit"),
    [
        ("smoothgrad_x_input:samples=2", "word"),
        ("shapley:samples=8,baseline=delete", "word"),
        ("integrated_gradients:steps=2", "token"),
        ("kernel_shap:samples=8", "sentence"),
    ],
)
def test_hard_texts(name, method, unit):
    pairs = [(case["text"], case.get("text_pair")) for case in HARD_TEXTS]
    results = whyword.explain_many(with_tokenizer(name), pairs, method=method, unit=unit)
    for case, explanation in zip(HARD_TEXTS, results, strict=True):
        if case["id"] in REFUSED:
            assert regex.fullmatch(f".*{REFUSED[case['id']]}.*", explanation.error)
        else:
            assert_sound(explanation)


@pytest.mark.parametrize("name", TOKENIZERS)
def test_words_are_the_same_for_every_tokenizer(name):
    for key in HARD.keys() - REFUSED.keys() - {"chinese"}:
        explanation = whyword.explain(with_tokenizer(name), HARD[key], method="random")
        assert [unit.text for unit in explanation.units] == cut(words, HARD[key])


@pytest.mark.parametrize("name", TOKENIZERS)
def test_chinese_is_cut_at_token_boundaries(name):
    by_word, by_token = (
        whyword.explain(with_tokenizer(name), HARD["chinese"], unit=u) for u in ("word", "token")
    )
    assert "".join(unit.text for unit in by_word.units) == HARD["chinese"]
    assert {unit.start for unit in by_token.units} <= {unit.start for unit in by_word.units}


@pytest.mark.parametrize("name", TOKENIZERS[:4])
@settings(max_examples=30)
@given(awkward, st.none() | awkward)
def test_word_scores_and_token_scores_have_the_same_sum(name, text, pair):
    by_word, by_token = (
        next(whyword.explain_many(with_tokenizer(name), [(text, pair)], method="gradient", unit=unit))
        for unit in ("word", "token")
    )
    assume(not regex.search("empty|drops every character", by_word.error or ""))
    assert_sound(by_word)
    assert_sound(by_token)
    assert np.nansum(scores(by_word)) == pytest.approx(np.nansum(scores(by_token)))


def test_a_word_without_a_token_has_no_score(tiny):
    explanation = whyword.explain(tiny, HARD["vanishing_words"], method="shapley")
    assert [unit.text for unit in explanation.units if unit.score is not None] == ["fine", "meal"]
    assert len(explanation.units) == 6
    with pytest.raises(whyword.InputError, match="drops every character"):
        whyword.explain(tiny, "\u200b \u00ad")


def test_typed_special_tokens_are_the_users_text(tiny):
    explanation = whyword.explain(
        tiny, "[CLS] good [SEP]", text_pair="[SEP]", method="occlusion", unit="token"
    )
    assert [(unit.text, unit.segment) for unit in explanation.units] == [
        ("[CLS]", 0),
        ("good", 0),
        ("[SEP]", 0),
        ("[SEP]", 1),
    ]
    assert np.all(scores(explanation) != 0)


def test_words_inside_one_unknown_token_share_its_score_with_a_warning(tiny):
    explanation = whyword.explain(tiny, HARD["emoji_glued"], method="occlusion")
    assert "'superb😍' as one unknown token" in explanation.warnings[0]
    assert scores(explanation)[0] == pytest.approx(6 * scores(explanation)[1])
    assert explanation.cost.forward == 3


@pytest.mark.parametrize("name", ["wordpiece", "bpe", "unigram"])
def test_perturbed_rows_keep_the_tokenizers_own_pieces(name, monkeypatch):
    classifier, rows = with_tokenizer(name), []
    network = classifier.engine.network
    monkeypatch.setattr(
        classifier.engine, "network", lambda batch: rows.extend(batch.ids.tolist()) or network(batch)
    )
    monkeypatch.setattr(classifier.engine, "pads", False)
    whyword.explain(classifier, "it is unwatchable", method="occlusion:baseline=delete", unit="token")
    ids = zoo.tokenizer(name)("it is unwatchable")["input_ids"]
    assert sorted(rows) == sorted([ids, ids, *(ids[:i] + ids[i + 1 :] for i in range(1, len(ids) - 1))])


def test_an_empty_second_text_is_no_pair_alone_or_in_a_batch(tiny):
    batched, _ = whyword.explain_many(tiny, [("It left.", ""), ("It left.", "No.")])
    zoo.assert_close(scores(batched), scores(whyword.explain(tiny, "It left.")), 1e-5)
    assert (batched.text_pair, len(batched.warnings)) == ("", 1)


@pytest.mark.parametrize("unit", ["word", "token"])
@pytest.mark.parametrize("side", ["right", "left"])
def test_text_past_the_limit_is_cut_with_a_warning_and_has_no_score(side, unit):
    tokens = zoo.tokenizer("wordpiece")
    tokens.truncation_side = side
    classifier = whyword.load(zoo.TINY_BERT, tokens)
    with pytest.warns(whyword.ExplanationWarning, match="205 tokens and the model reads at most 128"):
        explanation = whyword.explain(
            classifier, "bad " * 2, text_pair="good " * 200, method="gradient", unit=unit
        )
    second = [True] * 123 + [False] * 77
    assert [u.score is not None for u in explanation.units] == [True] * 2 + second[
        :: 1 if side == "right" else -1
    ]
    with pytest.raises(whyword.InputError, match="at most 128"):
        whyword.explain(classifier, HARD["over_length"], long="error")


def test_a_bad_text_among_many_is_named_and_the_rest_go_on(tiny):
    with pytest.warns(whyword.ExplanationWarning, match="Text 1: Not explained. The text must be a string"):
        results = list(whyword.explain_many(tiny, ["good", float("nan"), "bad"]))
    error = "The text must be a string, not float."
    assert results[1].to_dict() == {"format": 1, "id": "1", "kind": "explanation", "error": error}
    assert [result.text for result in results] == ["good", "", "bad"]


def test_misuse_is_refused_at_the_call(tiny):
    with pytest.raises(whyword.InputError, match="list of texts"):
        whyword.explain_many(tiny, "one text")
    with pytest.raises(whyword.InputError, match="Unknown label"):
        whyword.explain_many(tiny, [], target=2)
    with pytest.raises(whyword.InputError, match=r"whyword\.load"):
        whyword.explain(zoo.TINY_BERT, "good")

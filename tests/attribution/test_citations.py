"""Sources and verdicts, against the stock model on documents that are typed again without the sources."""

import numpy as np
import pytest
from task_zoo import QUESTION, setups, token_log_probabilities

import whyword
from whyword.attribution import citations

DOCUMENTS = [
    "the plot is thin. it is not bad.",
    "the room was good. the plot is thin.",
    "a superb day. it was.",
]
SENTENCES = "the plot is thin.", "it is good."


def log_probability_of_each_sentence(setup, documents):
    prompt = "Context: {}\n\nQuestion: {}".format("\n\n".join(documents), QUESTION)
    first, both = (
        token_log_probabilities(*setup.parts, prompt, f" {' '.join(SENTENCES[:n])}").sum() for n in (1, 2)
    )
    return first.item(), (both - first).item()


@pytest.fixture
def lenient(monkeypatch):
    """A random model rests on nothing clearly, so any fall counts."""
    for name, value in {
        "LEAST_SUPPORT": 0,
        "_LEAST_EFFECT": 1e-9,
        "_LEAST_SHARE_OF_GAIN": 0,
        "_LEAST_SHARE_OF_SURPRISE": -99,
    }.items():
        monkeypatch.setattr(citations, name, value)


@pytest.mark.usefixtures("lenient")
def test_a_source_is_cited_if_and_only_if_its_real_deletion_lowers_the_sentence():
    setup, verdicts = setups()["generation"], set()
    whole = log_probability_of_each_sentence(setup, DOCUMENTS)
    for unit, deleted in [(1, " it is not bad."), (5, " it was.")]:
        found = setup.explain(DOCUMENTS, answer=" ".join(SENTENCES), method=only(unit))
        less = log_probability_of_each_sentence(setup, [each.replace(deleted, "") for each in DOCUMENTS])
        for sentence, before, after in zip(found.sentences, whole, less, strict=True):
            expected = (
                ("sourced", (unit,), pytest.approx(before - after))
                if after < before
                else ("unsourced", (), None)
            )
            assert (sentence.verdict, sentence.sources, sentence.effect) == expected
            assert sentence.score == pytest.approx(before)
            verdicts.add(sentence.verdict)
    assert verdicts == {"sourced", "unsourced"}


def only(unit):
    return lambda probe, rng: (probe.players("unit") == unit) * 1.0


@pytest.mark.usefixtures("lenient")
def test_every_copy_of_a_source_is_deleted_with_it_and_a_question_is_no_source(monkeypatch):
    monkeypatch.setattr(citations, "_LEAST_EFFECT", -99)
    monkeypatch.setattr(citations, "_LEAST_SHARE_OF_GAIN", float("nan"))  # so `max` ignores the gain
    explain = setups()["generation"].explain
    assert explain(DOCUMENTS, method=only(3)).sentences[0].sources == (3, 0)
    assert explain(DOCUMENTS, method=only(6)).sentences[0].verdict == "unsourced"


@pytest.mark.usefixtures("lenient")
@pytest.mark.parametrize(
    ("effects", "cited"),
    [
        ({(1,): 9, (1, 2): 9, (1, 2, 4): 10}, (1,)),  # the others are only what the model falls back on
        ({(1,): 5, (1, 2): 10, (1, 2, 4): 10}, (1, 2)),  # each gives a half
        ({(1,): 0, (1, 2): 0, (1, 2, 4): 10}, (1, 2, 4)),  # each is another wording of the same
    ],
)
def test_the_sources_are_the_fewest_that_do_most_of_what_all_do(effects, cited, monkeypatch):
    def effect(_, players, tokens):
        yield from ()
        return effects[tuple(players)]

    def three(probe, rng):
        owners = probe.players("unit")
        return sum(
            weight * (owners == unit) / (owners == unit).sum() for unit, weight in [(1, 3), (2, 2), (4, 1)]
        )

    monkeypatch.setattr(citations.Citations, "_effect", effect)
    monkeypatch.setattr(citations.AnswerProbe, "by_token", planted_gain)
    (found,) = setups()["generation"].explain(DOCUMENTS, method=three).sentences
    assert (found.sources, found.effect) == (cited, effects[cited])


def planted_gain(probe, kept=None):
    """The answer's two tokens lose 12 in all without the context."""
    yield from ()
    return np.full(2, -1.0 if kept is None else -7.0)


@pytest.mark.parametrize(("answer", "verdict"), [("not bad", "sourced"), ("not good", "unsourced")])
def test_a_small_share_of_the_surprise_is_enough_only_for_a_quotation(answer, verdict, monkeypatch):
    def by_token(probe, kept=None):
        yield from ()
        return np.full(len(probe.written.places), -20.0 if kept is None else -21.0)

    monkeypatch.setattr(citations.AnswerProbe, "by_token", by_token)
    (found,) = setups()["generation"].explain(DOCUMENTS, answer=answer, method=only(1)).sentences
    assert found.verdict == verdict


def test_a_text_has_verdicts_only_if_they_are_asked_for():
    explain = setups()["generation"].explain
    assert (explain().sentences, len(explain(by_sentence=True).sentences)) == ([], 1)
    found = explain(DOCUMENTS, answer="do this:\n1. the plot.\n2. the room")
    assert [found.answer[slice(*each.focus)] for each in found.sentences] == [
        "do this:",
        "1. the plot.",
        "2. the room",
    ]


@pytest.mark.hub
def test_a_real_model_rests_on_every_wording_of_a_fact_and_not_for_what_is_made_up():
    documents = [
        "The pool opens at 6:45 on weekdays. Lockers take a coin.",
        "Towels can be hired at the desk.",
        "Children swim free. On weekdays, the doors of the pool open at 6:45.",
    ]
    model = whyword.load("HuggingFaceTB/SmolLM2-135M-Instruct", device="cpu")
    answer = "It opens at 6:45 on weekdays. The sauna was rebuilt after a fire."
    found = whyword.explain(model, documents, text_pair="When does the pool open?", answer=answer)
    copied, made_up = found.sentences
    assert (copied.verdict, sorted(copied.sources)) == ("sourced", [0, 4])
    assert (made_up.verdict, made_up.sources, made_up.support < copied.support) == ("unsourced", (), True)

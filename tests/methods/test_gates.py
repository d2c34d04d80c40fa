"""Gates: their slopes against finite differences and attention masks, their formula, and their fallback."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
import zoo
from hypothesis import given
from hypothesis import strategies as st
from zoo import PAIR, TEXT, assert_close, scores

import whyword
from whyword.methods.gates import _passage_term, shut_counts
from whyword.model import scheduler
from whyword.model.network import gating
from whyword.model.network.gating import SHUT
from whyword.probe.multipart import probe_for

BACK_ENDS = [(a, True) for a in zoo.ARCHITECTURES] + [(a, False) for a in zoo.BERT_FAMILY]
SENTENCE = "the plot is thin but it is not a bad film at all and the acting is good"
WORDS = SENTENCE.split()


def encoded(classifier, text=TEXT, text_pair=PAIR, long="truncate"):
    return classifier.task.encode(whyword.Example(text, text_pair=text_pair), "word", long)


def gated_logits(classifier, row, log_gates):
    batch = row.batch(
        slice(None), classifier.vocabulary().embed(row.ids[None]).expand(len(log_gates), -1, -1)
    )
    with torch.no_grad():
        return classifier.engine.network(replace(batch, log_gates=log_gates))


def slopes(classifier, row, gates, target=1):
    probe = probe_for(row, classifier.vocabulary(), target)
    return next(scheduler.run(classifier.engine, [probe.gate_slopes(gates, "logit")]))[0]


@pytest.mark.parametrize(("architecture", "fast"), BACK_ENDS)
def test_a_shut_gate_is_an_attention_mask(architecture, fast):
    model, tokens = zoo.build(architecture)
    classifier, inputs = zoo.classifier(architecture, fast), tokens(TEXT, PAIR, return_tensors="pt")
    inputs.pop("token_type_ids" if architecture == "distilbert" else "", None)
    masks = torch.ones(2, inputs["input_ids"].shape[1], dtype=torch.long)
    masks[1, [2, 3, 6]] = 0
    ours = gated_logits(
        classifier, encoded(classifier), (SHUT * (1 - masks.double()))[..., None].expand(-1, -1, 2)
    )
    for own, mask in zip(ours, masks, strict=True):
        assert_close(own, model.double()(**{**inputs, "attention_mask": mask[None]}).logits[0].detach(), 1e-6)


@pytest.mark.parametrize("architecture", ["gpt2", "llama"])
def test_a_decoder_whose_last_tokens_are_shut_reads_the_last_open_one(architecture):
    classifier, (model, _) = zoo.classifier(architecture), zoo.build(architecture)
    row = encoded(classifier)
    log_gates = torch.zeros(1, len(row.ids), 2, dtype=torch.float64)
    log_gates[:, -2:] = SHUT
    assert_close(
        gated_logits(classifier, row, log_gates), model.double()(row.ids[None, :-2]).logits.detach(), 1e-6
    )


@pytest.mark.parametrize(("architecture", "fast"), BACK_ENDS)
def test_slopes_equal_finite_differences(architecture, fast):
    classifier = zoo.classifier(architecture, fast)
    row = encoded(classifier)
    gates = np.random.default_rng(0).uniform(0.05, 1, len(row.ids))
    gates[0], gates[4] = 1, 0
    centre = torch.from_numpy(gates).log().clamp(min=SHUT)[:, None].expand(-1, 2)
    steps = 1e-2 * torch.eye(centre.numel(), dtype=torch.float64).view(-1, *centre.shape)[2:]
    up, down = (gated_logits(classifier, row, centre + sign * steps)[:, 1] for sign in (1, -1))
    expected = ((up - down) / 2e-2).view(-1, 2).numpy()
    assert_close(slopes(classifier, row, gates[None])[0, 1:], expected, 2e-3)


def test_gates_that_travel_with_the_keys_give_the_same_slopes(monkeypatch):
    classifier = zoo.classifier("bert")
    texts = [TEXT, TEXT + " it is"]
    plain = list(whyword.explain_many(classifier, texts, method="gates"))
    monkeypatch.setattr(gating, "TOKENS_WORTH_FUSED_GATES", 1)
    for fused, expected in zip(whyword.explain_many(classifier, texts, method="gates"), plain, strict=True):
        assert_close(scores(fused), scores(expected), 1e-9)


def literal_slopes(model, ids, gates):
    """Returns the log-odds' slopes (lower layers, last layer) through the stock model's own additive mask."""
    logs = [
        torch.tensor([0, *(np.log(z) if z else -1e9 for z in gates), 0], requires_grad=True) for _ in range(2)
    ]
    hidden, layers = model.bert.embeddings(ids), model.bert.encoder.layer
    for layer in layers:
        hidden = layer(hidden, logs[layer is layers[-1]][None, None, None])
    logits = model.classifier(model.bert.pooler(hidden))[0]
    return [g[1:-1].numpy() for g in torch.autograd.grad(logits[1] - logits[0], logs)]


def literal_passage_term(own, last):
    n, last = len(own), last.clip(min=0)
    evidence = own / np.linalg.norm(own) + last / np.linalg.norm(last)
    passages = [sum((5 - abs(i - k)) * evidence[k] for k in range(n) if 0 < abs(i - k) < 5) for i in range(n)]
    typical, strong = np.sqrt(np.mean(np.square(passages))), np.percentile(own, 99)
    return np.array([0.3 * max(0, strong - abs(own[i])) * np.tanh(passages[i] / typical) for i in range(n)])


@pytest.mark.parametrize(("repeats", "w"), [(1, 0), (5, 0.4)])
def test_the_scores_follow_the_manuals_formula(repeats, w):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        zoo.TINY_BERT, attn_implementation="eager"
    ).double()
    tokens, words = zoo.tokenizer("wordpiece"), WORDS * repeats
    ids, n = tokens(" ".join(words), return_tensors="pt")["input_ids"], len(words)
    assert ids.shape[1] == n + 2
    first = (sum(literal_slopes(model, ids, [1] * n)) + sum(literal_slopes(model, ids, [0.02] * n))) / 2
    seen = [[score] for score in first]
    for copies in ([1, 2, 3], [4, 5, 6]):
        order = np.argsort([-np.mean(own) for own in seen])
        for j in copies:
            shut = order[: max(j, int((1 - w) * (j * n // 12) + w * (2 ** (j - 1) * n // 100)))]
            own = sum(literal_slopes(model, ids, [0 if i in shut else 0.15 for i in range(n)]))
            for i in set(range(n)) - set(shut):
                seen[i].append(own[i] * min(1, np.linalg.norm(first) / np.linalg.norm(own)))
    expected = np.array(list(map(np.mean, seen)))
    expected += w * literal_passage_term(expected, literal_slopes(model, ids, [1] * n)[1])
    explanation = whyword.explain(
        whyword.load(model, tokens), " ".join(words), target="positive", method="gates"
    )
    assert_close(scores(explanation), expected, 1e-6)
    assert (explanation.method, explanation.cost.forward, explanation.cost.backward) == (
        "gates:passes=8,output=log_odds",
        8,
        8,
    )


@pytest.mark.parametrize("output", ["log_odds", "probability", "logit"])
def test_the_prediction_comes_from_the_first_copy_even_if_another_copy_disagrees(tiny, output):
    texts = [
        "not good",
        "not bad at all",
        "no fun",
        "hardly a good film",
        "a good but dull film",
        "never boring",
    ]
    flips = 0
    for ours in whyword.explain_many(tiny, texts, method=f"gates:output={output}"):
        expected = whyword.explain(tiny, ours.text, method="random")
        assert (ours.target, ours.probabilities) == (
            expected.target,
            pytest.approx(expected.probabilities, abs=1e-6),
        )
        assert_close(
            scores(ours),
            scores(whyword.explain(tiny, ours.text, method=ours.method, target=ours.target)),
            1e-4,
        )
        row = encoded(tiny, ours.text, None)
        faint = (
            torch.tensor([0, *[np.log(0.02)] * (len(row.ids) - 2), 0])
            .float()[None, :, None]
            .expand(-1, -1, 2)
        )
        flips += tiny.labels[gated_logits(tiny, row, faint).argmax()] != ours.target
    assert flips


def test_in_windows_a_slope_is_that_of_the_mean_of_their_logits():
    classifier = zoo.classifier("bert")
    whole = encoded(classifier, " ".join(WORDS * 7), None, "window")
    gates = np.where(
        whole.alignment.groups() < 0, 1, np.random.default_rng(0).uniform(0.1, 1, len(whole.ids))
    )

    def logit(token, step):
        logs = torch.from_numpy(gates).log()[None, :, None].repeat(1, 1, 2)
        logs[:, token] += step
        return np.mean(
            [
                gated_logits(classifier, whole.part(i), logs[:, part])[0, 1]
                for i, part in enumerate(whole.parts)
            ]
        )

    tokens = [1, np.intersect1d(*whole.parts)[2], len(gates) - 2]  # in the first window, in both, in the last
    expected = [(logit(token, 1e-3) - logit(token, -1e-3)) / 2e-3 for token in tokens]
    assert_close(slopes(classifier, whole, gates[None])[0, tokens].sum(axis=-1), expected, 1e-4)
    explanation = whyword.explain(classifier, " ".join(WORDS * 7), long="window", method="gates")
    assert (explanation.cost.forward, explanation.cost.backward) == (16, 16)


@given(st.integers(1, 2000), st.integers(0, 254))
def test_each_copy_shuts_more_players_and_none_shuts_all(players, copies):
    counts = shut_counts(players, copies)
    assert len(counts) == copies or counts.max(initial=0) == players - 1
    assert (np.diff([0, *counts, players]) > 0).all()


@pytest.mark.parametrize(
    ("players", "expected"),
    [
        (4, [1, 2, 3]),
        (50, [4, 8, 12, 16, 20, 25]),
        (100, [4, 9, 14, 20, 28, 41]),
        (150, [1, 3, 6, 12, 24, 48]),
        (1000, [10, 20, 40, 80, 160, 320]),
    ],
)
def test_the_shut_share_grows_by_twelfths_in_a_short_text_and_doubles_in_a_long_one(players, expected):
    assert shut_counts(players, 6).tolist() == expected


def test_passages_reorder_only_the_weak_units():
    own, last = np.random.default_rng(0).laplace(size=(2, 500))
    term, strong = _passage_term(own, last), np.percentile(own, 99)
    weak = np.abs(own) < strong
    assert_close(term, literal_passage_term(own, last), 1e-12)
    assert term[weak].all()
    assert not term[~weak].any()
    assert (np.abs(own + term)[weak] < strong).all()


@pytest.mark.parametrize("score", [0.0, -1.0])
def test_passages_add_nothing_where_no_unit_supports_the_target(score):
    assert not _passage_term(np.full(200, score), np.zeros(200)).any()


def test_a_model_without_attention_gets_the_next_best_default_and_says_so():
    classifier = whyword.load(*zoo.build("fnet"))
    explanation = whyword.explain(classifier, TEXT)
    assert explanation.units == whyword.explain(classifier, TEXT, method="smoothgrad_x_input").units
    assert explanation.method.startswith("smoothgrad_x_input:samples=50")
    assert "tested cannot explain this FNet" in explanation.warnings[0]
    with pytest.raises(whyword.InputError, match="gates cannot explain this FNet"):
        whyword.explain(classifier, TEXT, method="gates")


@pytest.mark.parametrize(("architecture", "name"), [("bert", "tested"), ("fnet", "smoothgrad_x_input")])
def test_compare_includes_the_default_as_explain_runs_it(architecture, name):
    classifier = whyword.load(*zoo.build(architecture))
    comparison, alone = whyword.compare(classifier, ["it is good"]), whyword.explain(classifier, "it is good")
    assert comparison.cost[name]["spec"] == alone.method
    assert_close(comparison.details[0]["scores"][name], scores(alone), 1e-3)


@pytest.mark.hub
def test_the_negator_comes_first(distilbert):
    for text, negator in [("Never boring.", "Never"), ("The film is not good.", "not")]:
        assert max(whyword.explain(distilbert, text).units, key=lambda unit: unit.score).text == negator

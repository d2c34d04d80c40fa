"""Laws that hold on every task, and each task's outputs against a plain forward pass of its model."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from laws import EACH_KIND_OF_PASS, SPECS, state
from task_zoo import CROSSINGS, TEXT, VARIANTS, setups
from zoo import assert_close, scores

import whyword
from whyword.methods import resolve
from whyword.model import scheduler
from whyword.model.network import gating
from whyword.probe.multipart import probe_for

every_task = pytest.mark.parametrize("setup", setups().values(), ids=setups())
NETWORKS = {name: setup for name, setup in setups().items() if name != "function"}
every_network = pytest.mark.parametrize("setup", NETWORKS.values(), ids=NETWORKS)
QUICK = [spec for spec in SPECS if "auto" not in spec and "neutral" not in spec]


def examples(setup, texts):
    return [whyword.Example(text, **setup.example) for text in texts]


def serves(setup, spec):
    needs_only_values = resolve(spec).requirements == {"values"}
    return spec.partition(":")[0] not in setup.refused and (
        needs_only_values or "tokens" in setup.classifier.offers
    )


@every_task
def test_the_outputs_are_the_models_own(setup):
    logits, explanation = setup.logits(), setup.explain(method="random")
    expected = logits.softmax(0) if len(logits) > 1 else logits.exp() if explanation.answer else logits
    expected = logits.sigmoid() if "tokens" not in setup.classifier.offers else expected
    assert list(explanation.probabilities.values()) == pytest.approx(expected.tolist(), rel=1e-5)
    assert explanation.target == list(explanation.probabilities)[logits.argmax()]
    assert [unit.text for unit in explanation.units] == f"{TEXT} {setup.example.get('text_pair', '')}".split()
    assert whyword.Explanation.from_dict(json.loads(json.dumps(explanation.to_dict()))) == explanation


@every_task
def test_deleting_a_word_is_typing_the_text_without_it(setup):
    ours = setup.explain(method="occlusion:baseline=delete,output=logit")
    target, words = int(setup.logits().argmax()), TEXT.split()
    # The first word's space belongs to the second in some tokenizers. A word that is read out never goes.
    for index in range(1, len(words)):
        is_read_out = ours.focus is not None and words[index] == "thin"
        less = setup.logits() if is_read_out else setup.logits(" ".join(words[:index] + words[index + 1 :]))
        assert ours.units[index].score == pytest.approx(float((setup.logits() - less)[target]), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        (name, spec)
        for name, setup in setups().items()
        for spec in QUICK
        if name not in VARIANTS or spec in EACH_KIND_OF_PASS or spec in setup.refused
    ],
)
def test_a_method_gives_the_same_scores_in_a_batch_or_names_those_that_work(name, spec):
    setup = setups()[name]
    if not serves(setup, spec):
        with pytest.raises(whyword.InputError, match="cannot explain this") as caught:
            setup.explain(method=spec)
        named = set(str(caught.value).rpartition(". Use ")[2].removesuffix(".").split(", "))
        assert named == {each.partition(":")[0] for each in SPECS if serves(setup, each)}
        return
    texts = ["the plot is thin", "it is thin"]
    *_, batched = whyword.explain_many(setup.classifier, examples(setup, texts), method=spec)
    alone = setup.explain(texts[1], method=spec)
    assert_close(scores(batched), scores(alone), 1e-4)
    assert np.abs(scores(alone)).max() > 1e-12


@pytest.mark.parametrize("name", [name for name in NETWORKS if name not in CROSSINGS])
def test_scores_that_add_up_do_so_to_the_total_of_shapley_values(name):
    steps = {"t5 generation": 200, "t5 classifier": 200}.get(name, 24)  # T5 bends sharply
    total, integrated, deeplift = (
        scores(NETWORKS[name].explain(method=f"{method}baseline=mean")).sum()
        for method in ("shapley:samples=4,", f"integrated_gradients:steps={steps},", "deeplift:")
    )
    assert integrated == pytest.approx(total, rel=2e-2)
    assert deeplift == pytest.approx(total, rel=1e-4)


def gated_output(setup, encoded, log_gates):
    """Returns the first logit for each row of gates (rows, tokens), through the model's parts."""
    outputs = []
    for index, positions in enumerate(encoded.parts or [slice(None)]):
        part = encoded.part(index) if encoded.parts else encoded
        embeddings = setup.classifier.vocabulary().embed(part.ids).expand(len(log_gates), -1, -1)
        batch = replace(
            part.batch(slice(None), embeddings), log_gates=log_gates[:, positions, None].expand(-1, -1, 2)
        )
        with torch.no_grad():
            outputs.append(setup.classifier.engine.network(batch))
    return (encoded.combine(torch.stack(outputs, dim=1)) if encoded.parts else outputs[0])[:, 0]


def encoded_of(setup):
    return setup.classifier.task.encode(examples(setup, [TEXT])[0], "word", "truncate")


@every_network
@pytest.mark.parametrize("fused_from", [1, 1000])
def test_the_slopes_of_gates_equal_finite_differences(setup, fused_from, monkeypatch):
    monkeypatch.setattr(gating, "TOKENS_WORTH_FUSED_GATES", fused_from)
    encoded = encoded_of(setup)
    probe = probe_for(encoded, setup.classifier.vocabulary(), 0)
    own, gates = np.flatnonzero(probe.players("token") >= 0), np.ones((1, len(encoded.ids)))
    ((slopes, _),) = scheduler.run(setup.classifier.engine, [probe.gate_slopes(gates, "logit")])
    steps = 1e-2 * torch.eye(len(encoded.ids), dtype=torch.float64)[own]
    assert gated_output(setup, encoded, 0 * steps[:1]).item() == pytest.approx(
        setup.logits()[0].item(), abs=1e-5
    )
    expected = (gated_output(setup, encoded, steps) - gated_output(setup, encoded, -steps)) / 2e-2
    assert_close(slopes[0, own].sum(axis=-1), expected, 5e-3)


@every_network
def test_no_word_reaches_the_output_past_a_shut_gate(setup):
    encoded = encoded_of(setup)
    for position in encoded.alignment.token.tolist():
        log_gates = torch.zeros(1, len(encoded.ids), dtype=torch.float64).index_fill(
            1, torch.tensor(position), gating.SHUT
        )
        other = replace(encoded, ids=encoded.ids.index_fill(0, torch.tensor(position), 9))
        outputs = [gated_output(setup, each, log_gates).item() for each in (encoded, other)]
        if outputs[0] > gating.SHUT / 2:  # otherwise the word is the answer, which is now impossible
            assert outputs[0] == pytest.approx(outputs[1], abs=1e-6)


@every_network
def test_the_model_comes_back_unchanged(setup):
    model, tokens = setup.build()
    model.train()
    if not hasattr(model, "config"):
        model.config = model.encoder.config
    before = state(model, tokens)
    classifier = whyword.load(model, tokens, **setup.options)
    for spec in ("gates:passes=2", "attnlrp", "occlusion"):
        explanation = whyword.explain(classifier, TEXT, method=spec, **setup.example)
        assert state(model, tokens) == before
        assert explanation.units == setup.explain(method=spec).units


@every_task
@pytest.mark.parametrize("unit", ["token", "sentence", "paragraph"])
def test_shapley_values_have_one_total_whatever_the_unit(setup, unit):
    text, method = "the plot is thin. it is bad\n\nnot good", "shapley:samples=4"
    if unit == "token" and "tokens" not in setup.classifier.offers:
        with pytest.raises(whyword.InputError, match="shows no tokens"):
            setup.explain(text, unit=unit)
        return
    own = setup.explain(text, method=method, unit=unit)
    assert scores(own).sum() == pytest.approx(scores(setup.explain(text, method=method)).sum(), abs=1e-6)
    assert unit == "token" or sum(u.segment == 0 for u in own.units) == {"sentence": 3, "paragraph": 2}[unit]


@pytest.mark.parametrize("name", [name for name in setups() if name not in VARIANTS])
def test_compare_scores_its_defaults_and_saved_records_alike(name):
    setup = setups()[name]
    given = examples(setup, ["it is thin", "thin room"])
    comparison = whyword.compare(setup.classifier, given)
    default = setup.explain("it is thin")
    method = default.method.partition(":")[0]
    assert (comparison.examples, comparison.skipped) == (2, {})
    assert_close(comparison.details[0]["scores"][method], scores(default), 1e-4)
    saved = whyword.compare(setup.classifier, explanations=whyword.explain_many(setup.classifier, given))
    means = [
        {
            row["metric"]: row["mean"]
            for row in each.rows
            if row["method"].partition(":")[0] == method and ":samples=80" not in row["method"]
        }
        for each in (comparison, saved)
    ]
    assert means[0] == pytest.approx(means[1], abs=1e-6)
    assert means[0]


@every_task
def test_every_picture_can_be_drawn(setup, tmp_path):
    explanation = setup.explain(method="occlusion")
    whyword.save(explanation, tmp_path / "page.html")
    for picture in (str(explanation), explanation._repr_html_(), (tmp_path / "page.html").read_text()):
        assert "plot" in picture

"""Everything gives the CPU's results on a simulated second device, which refuses what a GPU refuses."""

import copy
from contextlib import suppress
from functools import cache
from itertools import product

import numpy as np
import pytest
import task_zoo
import torch
import zoo
from laws import EACH_KIND_OF_PASS, SPECS, short_search
from simulated_device import DEVICE, DeviceError, simulated
from zoo import PAIR, TEXT, assert_close, scores

import whyword
from whyword.data.keywords.stems import Keywords
from whyword.methods import integrated
from whyword.metrics import METRICS
from whyword.model.network import gating
from whyword.probe.function import Probe
from whyword.rules import chefer, lrp
from whyword.traits import TASKS

MISTAKES = {
    "arithmetic": lambda there, here: there + here,
    "a product": lambda there, here: there @ here,
    "a join": lambda there, here: torch.cat([there, here]),
    "a mask": lambda there, here: there.masked_fill(here > 0, 0),
    "a new tensor": lambda there, here: there * torch.arange(3),
    "a new tensor like the CPU's": lambda there, here: there * torch.ones_like(here),
    "an index that must be on the device": lambda there, here: there.index_select(0, here.long()),
    "the device's index into the CPU": lambda there, here: here[there.long()],
    "values for an index": lambda there, here: there.__setitem__([0, 1, 2], here),
    "a sum into the CPU": lambda there, here: here.sum().add_(there.sum()),
    "a module": lambda there, here: torch.nn.Linear(3, 1)(there),
    "numpy": lambda there, here: there.numpy(),
    "an array": lambda there, here: np.asarray(there),
    "a generator": lambda there, here: torch.randn(3, device=there.device, generator=torch.Generator()),
    "a backward pass": lambda there, here: _backward_with(there, here),
}


def _backward_with(values, factor):
    values = values.clone().requires_grad_()
    values.register_hook(lambda gradient: gradient * factor)
    values.sum().backward()


@pytest.mark.parametrize("mistake", MISTAKES.values(), ids=MISTAKES)
def test_the_simulation_catches_a_mistake_that_the_cpu_allows(mistake):
    with simulated(), torch.random.fork_rng():
        mistake(torch.arange(3.0), torch.arange(3.0))
    with pytest.raises(DeviceError), simulated():
        mistake(torch.arange(3.0, device=DEVICE), torch.arange(3.0))


def test_the_simulation_allows_what_cuda_allows():
    with simulated():
        there = torch.tensor([1.0, 2.0, 3.0], device=DEVICE)
        made = [
            there * torch.tensor(2),
            there[torch.tensor([2])],
            there[np.array([2])],
            torch.ones_like(there),
        ]
        made += [torch.ones(1).to(there), there.new_zeros(1).copy_(torch.ones(1))]
        made += torch.autograd.grad(there.requires_grad_().cpu().square().sum(), there)
        assert {tensor.device for tensor in made} == {DEVICE}
        assert [tensor.tolist() for tensor in made] == [[2, 4, 6], [3], [3], [1, 1, 1], [1], [1], [2, 4, 6]]
        assert there.detach().cpu().numpy().tolist() == [1, 2, 3]


def test_the_simulation_can_lack_float64():
    with pytest.raises(DeviceError, match="no float64"), simulated(has_float64=False):
        torch.ones(1, device=DEVICE).double()


@cache
def bert(device, fast=True):
    """Returns a model in float32 that reads at most 20 tokens."""
    model, tokens = zoo.build("bert", max_position_embeddings=20)
    return whyword.load(model.to(device), tokens, fast=fast)


def _on_the_cpu(function):
    return lambda *arguments: function(*arguments).cpu()


# Each leaves one of whyword's own tensors on the CPU, with a method that meets it.
PLANTED = {
    "in a probe": (Probe, "replaceable", "occlusion"),
    "in a method": (integrated, "greedy_path", "discretized_integrated_gradients:steps=1"),
    "in a backward rule": (lrp, "norm_weight", "attnlrp"),
    "in the forward pass": (gating, "from_last_open", "gates"),
}


@pytest.mark.parametrize(("owner", "name", "spec"), PLANTED.values(), ids=PLANTED)
def test_a_stray_tensor_in_whyword_passes_on_the_cpu_and_fails_on_the_device(owner, name, spec, monkeypatch):
    def explain(device):
        model, tokens = zoo.build("gpt2")
        return whyword.explain(whyword.load(model.to(device), tokens), TEXT, method=spec)

    monkeypatch.setattr(owner, name, _on_the_cpu(getattr(owner, name)))
    assert explain("cpu").error is None
    with pytest.raises(DeviceError, match="same device"), simulated():
        explain(DEVICE)


def test_a_refusal_fails_the_simulation_even_if_it_is_caught():
    with pytest.raises(DeviceError), simulated(), suppress(RuntimeError):
        torch.ones(3, device=DEVICE) + torch.ones(3)


@pytest.fixture
def on_both(monkeypatch):
    """Gives a function's result on the second device and on the CPU. Like MPS, that device has no float64."""
    monkeypatch.setattr(chefer, "has_float64", lambda device: False)

    def on_both(function, has_float64=False):
        with simulated(has_float64):
            ours = function(DEVICE)
        return ours, function("cpu")

    return on_both


def assert_same(ours, expected, tolerance=1e-3):
    assert_close(scores(ours), scores(expected), tolerance)
    assert ours.probabilities == pytest.approx(expected.probabilities, abs=1e-5)
    assert (ours.method, ours.warnings) == (expected.method, expected.warnings)


@pytest.mark.parametrize(
    ("spec", "way"),
    [
        *product([*SPECS, "integrated_gradients:steps=1,trace=1"], ["fast", "windows"]),
        *product(EACH_KIND_OF_PASS, ["stock"]),
    ],
)
@short_search
def test_every_method(on_both, spec, way):
    def explained(device):
        classifier = bert(device, way != "stock")
        assert (classifier.device, classifier.backend == "fast") == (torch.device(device), way != "stock")
        texts = (
            ["it is not bad " * 5] if way == "windows" else [(TEXT, "bad"), (TEXT[:-1], "bad")]
        )  # with padding
        return list(whyword.explain_many(classifier, texts, method=spec, long="window"))

    for ours, expected in zip(*on_both(explained), strict=True):
        assert_same(ours, expected)


@pytest.mark.parametrize(
    "asked",
    [{"method": "chefer"}, {"method": "chefer", "against": 1}, {"against": 1}, {"interactions": 3}],
    ids=str,
)
def test_other_questions(on_both, asked, monkeypatch):
    monkeypatch.undo()  # so that chefer works in float64
    monkeypatch.setattr(gating, "TOKENS_WORTH_FUSED_GATES", 1)
    ours, expected = on_both(lambda device: whyword.explain(bert(device), PAIR, **asked), has_float64=True)
    assert_same(ours, expected)
    assert dict(ours.interactions) == pytest.approx(dict(expected.interactions), abs=1e-4)


def test_every_metric_and_the_passes_that_methods_share(on_both):
    words = [(0, 0, 3), (0, 4, 7), (0, 8, 10)]
    example = whyword.Example(
        "not bad it",
        words=words,
        word_values=[1, 2, 0],
        rationale=words[:1],
        planted=words[1:2],
        keywords=Keywords("english", dict.fromkeys(bert("cpu").labels, frozenset({"bad"}))),
    )
    asked = {"methods": ["smoothgrad:samples=2", "smoothgrad_x_input:samples=2"], "metrics": list(METRICS)}
    ours, expected = on_both(lambda device: whyword.compare(bert(device), [example], **asked).rows)
    assert {row["metric"] for row in ours} == set(METRICS)
    assert [row["mean"] for row in ours] == pytest.approx([row["mean"] for row in expected], abs=1e-4)


def test_flips_with_a_fill_model_and_predictions(on_both):
    def results(device):
        classifier = whyword.load(zoo.TINY_BERT, device=device)
        model, tokens = task_zoo.build("bert", "ForMaskedLM")
        found = whyword.flip(
            classifier, "a good film", fill_model=(model.float().to(device), tokens), max_calls=40
        )
        return found, whyword.predict(classifier, [TEXT])

    (ours, predicted), (expected, on_the_cpu) = on_both(results)
    assert str(ours) == str(expected)
    assert predicted[0] == pytest.approx(on_the_cpu[0], abs=1e-5)


@pytest.mark.parametrize(
    "name", [name for name in task_zoo.setups() if name not in ("function", *task_zoo.CROSSINGS)]
)
def test_every_task(name):
    setup = task_zoo.setups()[name]
    unfocused = {key: value for key, value in setup.example.items() if key not in ("answer", "focus")}
    asked = [setup.example | {"method": m} for m in ("occlusion:baseline=delete", "masked_lrp:passes=2")]
    # The model finds the answer or the entity itself. transformers cannot generate with this T5's depths.
    asked.append((setup.example if name == "t5 generation" else unfocused) | {"method": "gates:passes=1"})
    options = setup.options | ({"max_new_tokens": 2} if setup.classifier.traits.writes else {})
    model, tokens = setup.build()
    on_the_cpu = whyword.load(copy.deepcopy(model), tokens, **options)
    with simulated():
        classifier = whyword.load(model.to(DEVICE), tokens, **options)
        found = [whyword.explain(classifier, task_zoo.TEXT, **each) for each in asked]
    for ours, each in zip(found, asked, strict=True):
        assert_same(ours, whyword.explain(on_the_cpu, task_zoo.TEXT, **each), 1e-5)


def test_the_setups_cover_every_task():
    assert {setup.classifier.traits.name for setup in task_zoo.setups().values()} == set(TASKS)

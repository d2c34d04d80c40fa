import numpy as np
import pytest
import task_zoo
import torch
import transformers
import zoo
from refusals import refusal
from simulated_device import DEVICE, simulated

import whyword
from whyword import Example
from whyword.influences.gradients import Gradients, margin, misfits
from whyword.influences.sketches import SIDE, Projection, dense_layers
from whyword.model.head import Head

TEXTS = ["the plot is thin at all", "the plot is not bad at all", "is it good", "not bad at all"]


def slopes_by_differences(model, outputs_of, direction):
    """Moves each dense weight by a little of P' direction Q, and returns how fast the outputs change."""
    projection, layers, moves = Projection(), dense_layers(model), []
    for number, layer in enumerate(layers):
        is_transposed = not isinstance(layer, torch.nn.Linear)
        sizes = layer.weight.shape[:: -1 if is_transposed else 1]
        left, right = (projection(number, torch.eye(n).double(), not at) for at, n in enumerate(sizes))
        moves.append(right @ direction.T @ left.T if is_transposed else left @ direction @ right.T)
    weights, found = [layer.weight.detach() for layer in layers], []
    for step in (1e-4, -1e-4):
        for layer, weight, move in zip(layers, weights, moves, strict=True):
            layer.weight = torch.nn.Parameter(weight + step * move)  # this unties it from any embeddings
        found.append(outputs_of())
    return (found[0] - found[1]) / 2e-4


def check(classifier, model, logits_of):
    """`model` is a second copy, which only transformers runs."""
    direction = torch.randn(SIDE, SIDE, generator=torch.Generator().manual_seed(0)).double() / 4
    objective, gradients = classifier.head.objective("log_odds", 1), Gradients(classifier, None)
    found = list(gradients.of((Example(text), objective) for text in TEXTS))
    expected = slopes_by_differences(
        model, lambda: objective(torch.stack(list(map(logits_of, TEXTS)))), direction
    )
    zoo.assert_close([each.sketch.double() @ direction.flatten() for each in found], expected, 2e-2)


@pytest.mark.parametrize("architecture", ["bert", "albert", "deberta-v2", "modernbert", "gpt2"])
def test_a_sketch_is_the_projected_gradient_of_the_stock_model(architecture):
    model, tokens = zoo.build(architecture)
    check(zoo.classifier(architecture), model.double(), lambda text: zoo.stock_logits(model, tokens, text))


@pytest.mark.parametrize("name", ["prompted with phrases", "prompted t5", "zero-shot", "module"])
def test_so_it_is_for_every_kind_of_classifier(name):
    setup = task_zoo.setups()[name]
    model, tokens = setup.build()
    check(setup.classifier, model, lambda text: setup.oracle(model, tokens, text, None))


def test_a_model_that_puts_the_tokens_first_runs_each_row_alone():
    def build():
        sizes = {"d_model": 16, "n_head": 2, "n_layer": 1, "d_inner": 24, "num_labels": 3}
        return zoo.randomised(
            transformers.XLNetConfig(vocab_size=len(tokens), pad_token_id=0, **sizes)
        ).double()

    tokens = zoo.tokenizer("wordpiece")
    model = build()
    check(whyword.load(build(), tokens), model, lambda text: zoo.stock_logits(model, tokens, text))


@pytest.mark.parametrize(("kind", "truth"), [("softmax", [0, 1, 0]), ("sigmoid", [1, 0, 1])])
def test_the_margin_times_the_misfit_is_the_descent_of_the_loss(kind, truth):
    head, flags = Head(("a", "b", "c"), kind), np.array(truth, dtype=bool)
    logits, wanted = torch.tensor([[0.3, -1.2, 2.0]], requires_grad=True), torch.tensor([truth]).float()
    losses = torch.nn.functional
    loss = losses.cross_entropy if kind == "softmax" else losses.binary_cross_entropy_with_logits
    (expected,) = torch.autograd.grad(-loss(logits, wanted, reduction="sum"), logits)
    (found,) = torch.autograd.grad(margin(head, flags)(logits).sum(), logits)
    torch.testing.assert_close(found * misfits(head, flags[None], logits.detach()).sum(), expected)


def test_a_second_device_gives_the_same_sketch(tiny):
    wanted = [(Example("a dull film"), tiny.head.objective("log_odds", 0))]
    with simulated():
        (found,) = Gradients(whyword.load(zoo.TINY_BERT, device=DEVICE), None).of(wanted)
    zoo.assert_close(found.sketch, next(Gradients(tiny, None).of(wanted)).sketch, 1e-4)


@pytest.mark.parametrize(
    ("name", "reason"), [("function", "needs the gradients"), ("generation", "--prompt and --class")]
)
def test_a_model_without_gradients_or_labels_is_refused_with_the_reason(name, reason):
    classifier = task_zoo.setups()[name].classifier
    assert reason in refusal(whyword.influence, classifier, ["good"], [Example("good", labels="a")])

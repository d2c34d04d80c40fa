"""Attention methods against the maps that the stock model itself returns."""

import networkx
import numpy as np
import pytest
import torch
import zoo
from zoo import PAIR, TEXT, assert_close, scores

import whyword


class Stock:
    def __init__(self, architecture, text=TEXT, **settings):
        self.model, tokens = zoo.build(architecture, attn_implementation="eager", **settings)
        self.classifier, self.text = whyword.load(*zoo.build(architecture, **settings)), text
        inputs = tokens(text, PAIR, return_tensors="pt")
        self.own = [i for i, segment in enumerate(inputs.sequence_ids()) if segment is not None]
        if architecture == "distilbert":
            inputs.pop("token_type_ids")
        self.output = self.model(**inputs, output_attentions=True, output_hidden_states=True)
        self.maps = [layer[0].detach() for layer in self.output.attentions]
        self.identity = torch.eye(self.maps[0].shape[-1])
        self.pooled = self.identity[-1 if architecture in ("gpt2", "llama") else 0]
        if getattr(self.model.config, "classifier_pooling", None) == "mean":
            self.pooled = self.identity.mean(0)

    def gradients(self):
        return [g[0] for g in torch.autograd.grad(self.output.logits[0, 1], self.output.attentions)]

    def check(self, spec, matrix):
        options = {"text_pair": PAIR, "method": spec, "target": 1, "unit": "token"}
        expected = matrix if matrix.ndim == 1 else self.pooled @ matrix
        actual = whyword.explain(self.classifier, self.text, **options)
        assert_close(scores(actual), expected[self.own].detach().numpy(), 1e-4)


@pytest.fixture(
    scope="module",
    params=[(name, {}) for name in zoo.ARCHITECTURES]
    + [
        ("modernbert", {"classifier_pooling": "cls"}),
        ("bert", {"problem_type": "multi_label_classification"}),
    ],
    ids=str,
)
def stock(request):
    return Stock(request.param[0], **request.param[1])


def test_attention(stock):
    stock.check("attention", stock.maps[-1].mean(0))
    stock.check("attention:layer=0", stock.maps[0].mean(0))
    stock.check("attention:layer=mean", torch.stack(stock.maps).mean((0, 1)))


def test_rollout(stock):
    first, second = ((layer.mean(0) + stock.identity) / 2 for layer in stock.maps)
    stock.check("rollout", second @ first)


def test_attention_with_gradients(stock):
    products = [a * g for a, g in zip(stock.maps, stock.gradients(), strict=True)]
    stock.check("attention_x_gradient:output=logit", products[-1].mean(0))
    total = stock.identity
    for heads in products:
        total = total + heads.relu().mean(0) @ total
    stock.check("generic_attention:output=logit", total)


def test_attention_norm():
    stock = Stock("bert")
    attention = stock.model.bert.encoder.layer[-1].attention
    values = attention.self.value(stock.output.hidden_states[-2][0])
    lengths = [
        attention.output.dense.weight @ (stock.maps[-1][:, 0, key].repeat_interleave(8) * value)
        for key, value in enumerate(values)
    ]
    stock.check("attention_norm", torch.stack(lengths).norm(dim=-1))


@pytest.mark.parametrize("architecture", ["bert", "llama"])
def test_attention_flow(architecture):
    stock = Stock(architecture, "it is bad")
    graph, top = networkx.DiGraph(), (2, int(stock.pooled.argmax()))
    for layer, heads in enumerate(stock.maps):
        for (query, key), weight in np.ndenumerate((heads.mean(0) + stock.identity) / 2):
            graph.add_edge((layer + 1, query), (layer, key), capacity=float(weight))
    flows = [networkx.maximum_flow_value(graph, top, (0, token)) for token in range(len(stock.identity))]
    stock.check("attention_flow", torch.tensor(flows))


def test_attention_flow_states_its_limit():
    classifier = whyword.load(*zoo.build("llama", max_position_embeddings=512))
    with pytest.raises(whyword.InputError, match=r"at most 128 tokens.*rollout"):
        whyword.explain(classifier, "it " * 200, method="attention_flow")


def test_a_pooled_word_is_reported():
    assert "pools" in whyword.explain(zoo.classifier("llama"), TEXT, method="rollout").warnings[0]
    assert not whyword.explain(zoo.classifier("bert"), TEXT, method="rollout").warnings

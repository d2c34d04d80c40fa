"""Gates on a cached context, against the stock model with a mask that is written out."""

import numpy as np
import pytest
import torch
from refusals import refusal
from task_zoo import ANSWER, QUESTION, build, setups
from zoo import assert_close, scores

import whyword
from whyword.model.network import gating

DOCUMENTS = ["the plot is thin. it is not bad.", "the room was good. it was a superb day."]


def literal_scores(model, row, passes):
    """One pass over the whole row, in which only the tokens that predict the answer see the gates."""
    owners, count = torch.from_numpy(row.alignment.groups()), int(row.answer.sum())
    first = len(owners) - count - 1
    distances = torch.arange(len(owners))[:, None] - torch.arange(len(owners))
    is_hidden = (distances < 0) | (distances >= (getattr(model.config, "sliding_window", None) or 999))
    gates, slopes = torch.tensor([0.15] * 5, dtype=torch.float64), []
    for _ in range(passes):
        logs = gates.log().clamp(min=-1e4).requires_grad_()
        mask = logs[owners].where(owners >= 0, 0.0) * (torch.arange(len(owners)) >= first)[:, None]
        logits = model(row.ids[None], attention_mask=mask.masked_fill(is_hidden, -1e9)[None, None]).logits
        each = logits[0, -count - 1 : -1].log_softmax(-1).gather(1, row.ids[-count:, None])
        slopes.append(torch.autograd.grad(each.sum(), logs)[0].where(gates > 0, torch.nan))
        gates[torch.stack(slopes).nanmean(dim=0).where(gates > 0, -torch.inf)[:4].argmax()] = 0
    return torch.stack(slopes).nanmean(dim=0)


@pytest.mark.parametrize("is_fused", [False, True])
@pytest.mark.parametrize(
    ("architecture", "settings"),
    [("gpt2", {}), ("llama", {"num_key_value_heads": 1}), ("mistral", {"sliding_window": 25})],
)
def test_the_default_is_the_staged_slope_of_the_tokens_after_the_context(
    architecture, settings, is_fused, monkeypatch
):
    monkeypatch.setattr(gating, "TOKENS_WORTH_FUSED_GATES", 1 if is_fused else 999)
    model, tokens = build(architecture, "ForCausalLM", chat=True, **settings)
    classifier, asked = whyword.load(model, tokens), {"text_pair": QUESTION, "answer": ANSWER}
    found = whyword.explain(classifier, DOCUMENTS, **asked)
    row = classifier.task.encode(whyword.Example(DOCUMENTS, **asked), None, None)
    assert_close(scores(found), literal_scores(model, row, 3), 1e-5)
    assert (found.method, found.cost.backward) == ("gates:passes=3,output=log_odds,context=cached", 3)


def test_the_context_runs_once_and_the_backward_pass_keeps_nothing_of_its_size():
    model, tokens = build(
        "llama", "ForCausalLM", chat=True, max_position_embeddings=2048, num_key_value_heads=1
    )
    tokens.model_max_length = 2048
    classifier, kept, runs = whyword.load(model, tokens), {}, []
    model.model.norm.register_forward_hook(lambda _, __, out: runs.append(out.shape[1]))
    for repeats in (1, 20, 40):
        sizes = kept[repeats] = []
        runs.clear()
        with torch.autograd.graph.saved_tensors_hooks(
            lambda t, own=sizes: own.append(t.numel()) or t, lambda t: t
        ):
            whyword.explain(classifier, " ".join(DOCUMENTS * repeats), text_pair=QUESTION, answer=ANSWER)
    assert (runs[0] > 800, max(runs[1:]) < 40) == (True, True)
    # For each further token, a pass keeps only its gate: once in each layer, and a few times outside them.
    assert (sum(kept[40]) - sum(kept[20])) / (runs[0] / 2) / 3 < model.config.num_hidden_layers + 6


def test_a_model_without_a_cache_gets_plain_gates():
    setup = setups()["t5 generation"]
    assert setup.explain(DOCUMENTS).method == "gates:passes=1,output=log_odds"
    for name in ("t5 generation", "prompted"):
        assert "gives no cache" in refusal(setups()[name].explain, method="gates:context=cached")


def test_the_scores_depend_neither_on_the_batch_nor_on_fast():
    example = whyword.Example(DOCUMENTS, text_pair=QUESTION, answer="not bad. it is good.")
    found = [
        list(whyword.explain_many(whyword.load(*build("llama", "ForCausalLM"), fast=fast), examples))[-1]
        for fast, examples in [(False, [example]), (True, [DOCUMENTS[::-1], example])]
    ]
    assert_close(*(np.array([sentence.scores for sentence in each.sentences]) for each in found), 1e-9)

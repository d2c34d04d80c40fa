"""The trace of Integrated Gradients: the output and the size of its gradient along the path."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from zoo import FIXTURES, TINY_BERT

import whyword
from whyword.render.explanation.trace import TITLE, Plot

TEXT = "Slow, but never dull."
METHOD = "integrated_gradients:steps=8,baseline=zero,specials=replace,output=logit"
pytestmark = pytest.mark.filterwarnings("ignore:.*completeness gap")


def traced(output, gradient):
    (stored,) = whyword.read(FIXTURES / "format-1" / "trace.jsonl")
    return replace(stored, extra={"trace": {"output": output, "gradient": gradient}})


def test_the_trace_is_the_stock_models_output_and_gradient_at_each_step(tiny):
    found = whyword.explain(tiny, TEXT, method=f"{METHOD},trace=20", target=1)
    model = AutoModelForSequenceClassification.from_pretrained(TINY_BERT).double()
    ids = AutoTokenizer.from_pretrained(TINY_BERT)(TEXT, return_tensors="pt").input_ids
    embeddings, outputs, sizes = model.get_input_embeddings()(ids).detach(), [], []
    for step in range(21):
        point = (embeddings * step / 20).requires_grad_()
        logit = model(inputs_embeds=point).logits[0, 1]
        outputs.append(logit.item())
        sizes.append(torch.autograd.grad(logit, point)[0].abs().sum().item())
    np.testing.assert_allclose(found.extra["trace"]["output"], outputs, atol=1e-4)
    np.testing.assert_allclose(found.extra["trace"]["gradient"], sizes, rtol=1e-3)


def test_tracing_changes_no_score_and_counts_its_passes(tiny):
    plain, found = (whyword.explain(tiny, TEXT, method=METHOD + more) for more in ("", ",trace=10"))
    assert (found.units, found.cost.backward) == (plain.units, plain.cost.backward + 11)
    assert "trace" not in {*plain.extra, *plain.method.replace("=", ",").split(",")}


def test_the_trace_of_a_text_in_windows_ends_at_its_prediction(tiny):
    method = "integrated_gradients:steps=1,output=probability,trace=2"
    found = whyword.explain(tiny, "a dull film " * tiny.max_tokens, method=method, long="window")
    assert found.trace.output[-1] == pytest.approx(found.probabilities[found.target], abs=1e-5)


def test_the_plot_keeps_a_narrow_peak_and_says_where_it_is():
    gradient = [100.0 if step == 250 else 2.0 for step in range(1001)]
    plot = Plot(traced([-1.0] * 1000 + [3.0], gradient).trace)
    size, output = plot.curves
    assert plot.reading == "The gradient is largest at 25% of the way. At the text it is 2.0% of that size."
    assert size.blocks == "\u2581" * 12 + "\u2588" + "\u2581" * 38
    assert (output.caption, output.points[0], output.points[-1]) == ("Output, from -1 to 3", (0, 1), (1, 0))
    assert Plot(traced([1, 1], [0, 0]).trace).reading == "The gradient is zero all the way."


def test_every_picture_has_the_plot(tmp_path):
    (stored,) = whyword.read(FIXTURES / "format-1" / "trace.jsonl")
    for name in ("a.html", "a.svg"):
        whyword.save(stored, tmp_path / name)
    for picture in [str(stored), stored._repr_html_(), *(path.read_text() for path in tmp_path.iterdir())]:
        assert TITLE in picture
        assert Plot(stored.trace).reading in picture


@pytest.mark.parametrize("values", [([1], [1]), ([1, 2], [1]), ([1, 2], [1, "2"]), ([1, 2], [1, -2]), (1, 2)])
def test_a_key_of_the_users_own_is_kept_and_not_drawn(values):
    own = traced(*values)
    assert TITLE not in str(own)
    assert whyword.Explanation.from_dict(own.to_dict()) == own

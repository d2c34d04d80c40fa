"""Which methods serve which models. Run this file to print the table for docs/methods.md."""

import pytest
import torch
import zoo
from laws import REFUSED, SPECS
from zoo import PAIR, TEXT, assert_close, scores

import whyword
from whyword.methods import METHODS, resolve
from whyword.render.method_notes import PATENT_NOTICE

DOCS = zoo.ROOT / "docs" / "methods.md"
INSIDE = [spec for spec in SPECS if resolve(spec).compatibility_check()]


def table():
    """The law of padding in test_laws.py runs every cell that says yes."""
    rows = [["Method", *zoo.ARCHITECTURES], ["---"] * (1 + len(zoo.ARCHITECTURES))]
    rows += [[f"`{m}`", *("no" if (m, a) in REFUSED else "yes" for a in zoo.ARCHITECTURES)] for m in METHODS]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def test_the_docs_table_is_what_runs():
    assert table() in DOCS.read_text()
    for spec, architecture in REFUSED:
        with pytest.raises(whyword.InputError, match="cannot explain this"):
            whyword.explain(zoo.classifier(architecture), TEXT, method=spec)


def test_the_docs_carry_the_patent_notice():
    assert PATENT_NOTICE in " ".join(DOCS.read_text().split())


def never_read():
    raise AssertionError("a text was read before the refusal")
    yield


def refusal(model, tokens, spec, **options):
    with pytest.raises(whyword.InputError, match=f"{spec.partition(':')[0]} cannot explain this") as caught:
        whyword.explain_many(whyword.load(model, tokens, **options), never_read(), method=spec)
    return str(caught.value)


class Opaque(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: 2 * x)
    backward = staticmethod(lambda ctx, gradient: 2 * gradient)


@pytest.mark.parametrize("spec", ["lrp", "attnlrp", "cplrp", "masked_lrp", "chefer", "deeplift", "deepshap"])
@pytest.mark.parametrize(("function", "name"), [(lambda x: x.cumsum(-1), "cumsum"), (Opaque.apply, "Opaque")])
def test_an_operation_without_a_rule_is_named_before_any_work(spec, function, name):
    model, tokens = zoo.build("bert")
    model.bert.pooler.register_forward_hook(lambda module, inputs, output: function(output))
    assert name in refusal(model, tokens, spec)


@pytest.mark.parametrize("spec", ["attention", "rollout", "generic_attention"])
def test_a_model_without_attention_is_refused(spec):
    assert "softmax over all pairs" in refusal(*zoo.build("fnet"), spec)


@pytest.mark.parametrize("spec", ["chefer", "deeplift"])
def test_half_precision_is_refused_where_rules_divide(spec):
    model, tokens = zoo.build("bert")
    assert "float32" in refusal(model.bfloat16(), tokens, spec, dtype="auto")


@pytest.mark.parametrize("spec", ["attention:layer=2", "chefer:start_layer=2"])
def test_a_missing_layer_is_refused(spec):
    assert "from 0 to 1" in refusal(*zoo.build("bert"), spec)


@pytest.mark.parametrize("architecture", [*zoo.BERT_FAMILY, "albert", "mpnet"])
def test_a_multi_label_head_is_explained_on_its_logit(architecture):
    sigmoid = whyword.load(*zoo.build(architecture, problem_type="multi_label_classification"))
    for spec in INSIDE:
        logit = spec
        if hasattr(resolve(spec), "output"):
            logit += ",output=logit" if ":" in spec else ":output=logit"
        ours, expected = (
            whyword.explain(classifier, TEXT, text_pair=PAIR, method=method, target=1)
            for classifier, method in [(sigmoid, spec), (zoo.classifier(architecture), logit)]
        )
        assert_close(scores(ours), scores(expected), 1e-2)


if __name__ == "__main__":
    print(table())

"""Tasks of other shapes than classification's work with no change above the task.

Each task here is a few lines, and is checked against a plain forward pass of its model.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
import zoo
from zoo import assert_close, scores

import whyword
from whyword.model.head import Head
from whyword.model.task import Task
from whyword.tasks import TASKS
from whyword.tasks.classification import TextClassification

TEXT = "the plot is thin"
WORDS = TEXT.split()


class LastWordTag(Task):
    """Reads the tag at one of the user's own tokens, whose position moves when others are deleted."""

    auto_class, class_endings, model_kind = (
        "AutoModelForTokenClassification",
        ("ForTokenClassification",),
        "tagger",
    )

    def __init__(self, model, encoder):
        super().__init__(model, encoder)
        self.head = Head.of(model.config)

    def encode(self, example, unit, long):
        encoded = self.encoder(example, unit, long, self.head)
        return replace(encoded, marks=(torch.arange(len(encoded.ids)) == len(encoded.ids) - 2).long())

    def forward(self, inputs, marks):
        return (self.model(**inputs).logits * marks[..., None]).sum(dim=1)


class FixedAnswer(Task):
    """Reads the log-probability of an answer that follows the text."""

    auto_class, class_endings, model_kind = "AutoModelForCausalLM", ("LMHeadModel",), "language model"
    head, answer = Head(("answer",), "regression"), " not bad"

    def encode(self, example, unit, long):
        encoded = self.encoder(example, unit, long, self.head)
        ids = torch.cat([encoded.ids, torch.tensor(self.encoder.tokenizer(self.answer)["input_ids"])])
        marks = (torch.arange(len(ids)) >= len(encoded.ids)).long()
        return replace(
            encoded, ids=ids, marks=marks, alignment=replace(encoded.alignment, token_count=len(ids))
        )

    def forward(self, inputs, marks):
        predicted = self.model(**inputs).logits[:, :-1].log_softmax(dim=-1)
        each = predicted.gather(-1, inputs["input_ids"][:, 1:, None])[..., 0]
        return (each * marks[:, 1:]).sum(dim=1, keepdim=True)


class ZeroShot(TextClassification):
    """Runs one row for each candidate label. The second text lists them, so each example has its own."""

    def __init__(self, model, encoder):
        Task.__init__(self, model, encoder)

    def encode(self, example, unit, long):
        labels = tuple((example.text_pair or "good,bad").split(","))
        text = self.encoder(replace(example, text_pair=None), unit, long, Head(labels, "softmax"))
        endings = [torch.tensor(self.encoder.tokenizer(label)["input_ids"][1:]) for label in labels]
        ids, edges = torch.cat([text.ids, *endings]), np.cumsum([len(text.ids), *map(len, endings)])
        return replace(
            text,
            ids=ids,
            types=(torch.arange(len(ids)) >= edges[0]).long(),
            alignment=replace(text.alignment, token_count=len(ids)),
            parts=tuple(np.r_[: edges[0], edges[i] : edges[i + 1]] for i in range(len(labels))),
            combine=lambda outputs: outputs[..., 2],  # each row's logit of entailment
        )

    def forward(self, inputs, marks):
        return self.model(**inputs).logits


class ValuesOnly(TextClassification):
    offers = frozenset({"values"})


@pytest.fixture
def with_task(monkeypatch):
    """Registers a task, and returns a model for it as whyword loads it and as transformers does."""

    def with_task(task, architecture):
        monkeypatch.delitem(TASKS, "text-classification")
        monkeypatch.setitem(TASKS, "new", task)
        model, tokens = zoo.build(architecture)
        model = zoo.randomised(model.config, getattr(transformers, task.auto_class)).double()
        return whyword.load(model, tokens), model, tokens

    return with_task


def falls(output):
    """Returns how far `output` of the retyped text falls when each word is left out."""
    return [output(WORDS) - output(WORDS[:i] + WORDS[i + 1 :]) for i in range(len(WORDS))]


def test_a_marked_token_is_read_out_wherever_deletion_moves_it(with_task, tmp_path):
    classifier, model, tokens = with_task(LastWordTag, "bert")

    def logit(words):
        return model(**tokens(" ".join(words), return_tensors="pt")).logits[0, -2, 1].item()

    for part in (model, tokens):
        part.save_pretrained(tmp_path)
    for loaded in (classifier, whyword.load(tmp_path)):
        texts = ["a much longer text than the other", TEXT]
        *_, ours = whyword.explain_many(
            loaded, texts, method="occlusion:baseline=delete,output=logit", target=1
        )
        assert len(tokens.tokenize(WORDS[-1])) == 1
        assert_close(scores(ours), [*falls(logit)[:-1], 0], 1e-9)  # the tagged word is never deleted


def answer_log_probability(model, tokens, text):
    ids, count = (
        tokens(text + FixedAnswer.answer, return_tensors="pt")["input_ids"],
        len(tokens(text)["input_ids"]),
    )
    predicted = model(ids).logits[0, count - 1 : -1].log_softmax(dim=-1)
    return predicted.gather(-1, ids[0, count:, None]).sum().item()


def test_an_answer_is_explained_by_its_log_probability(with_task):
    classifier, model, tokens = with_task(FixedAnswer, "gpt2")
    expected = falls(lambda words: answer_log_probability(model, tokens, " " + " ".join(words)))
    assert_close(
        scores(whyword.explain(classifier, " " + TEXT, method="occlusion:baseline=delete")), expected, 1e-9
    )


@pytest.mark.parametrize(
    "spec", ["smoothgrad:samples=3,noise=1", "integrated_gradients:steps=64,baseline=mean,specials=replace"]
)
def test_noise_and_baselines_never_touch_the_answer(with_task, spec):
    classifier, model, tokens = with_task(FixedAnswer, "gpt2")
    answer = model.get_input_embeddings()(torch.tensor(tokens(FixedAnswer.answer)["input_ids"]))
    network, rows = classifier.engine.network, []
    classifier.engine.network = lambda batch: rows.extend(batch.embeddings.detach()) or network(batch)
    explanation = whyword.explain(classifier, TEXT, method=spec)
    assert len({row[0, 0].item() for row in rows}) > 3
    assert all(torch.equal(row[-len(answer) :], answer) for row in rows)
    assert (explanation.completeness_gap or 0) < 1e-6


def entailments(model, tokens, words, labels):
    return torch.stack([zoo.stock_logits(model, tokens, " ".join(words), label)[2] for label in labels])


def test_parts_of_different_lengths_and_labels_that_differ_by_example(with_task):
    classifier, model, tokens = with_task(ZeroShot, "bert")
    candidates = [["good", "not bad at all"], ["a film", "the acting", "good"]]
    texts = [(TEXT, ",".join(labels)) for labels in candidates]
    method = "occlusion:baseline=delete,output=probability"
    for labels, ours in zip(
        candidates, whyword.explain_many(classifier, texts, method=method, target="good"), strict=True
    ):

        def probabilities(words, labels=labels):
            return dict(
                zip(labels, entailments(model, tokens, words, labels).softmax(0).tolist(), strict=True)
            )

        assert ours.probabilities == pytest.approx(probabilities(WORDS))
        assert_close(scores(ours), falls(lambda words: probabilities(words)["good"]), 1e-7)


@pytest.mark.parametrize("method", ["integrated_gradients:steps=64", "deeplift", "shapley"])
def test_gradients_pass_through_the_combination_of_parts(with_task, method):
    classifier, model, tokens = with_task(ZeroShot, "bert")
    labels = ["a film", "the acting", "good"]
    at_text, at_masks = (entailments(model, tokens, w, labels).softmax(0)[1] for w in (WORDS, ["[MASK]"] * 4))
    spec = f"{method}{',' if ':' in method else ':'}output=probability"
    ours = whyword.explain(classifier, TEXT, text_pair=",".join(labels), method=spec, target=1)
    assert scores(ours).sum() == pytest.approx((at_text - at_masks).item(), rel=1e-4)


@pytest.mark.parametrize(
    ("task", "architecture"), [(LastWordTag, "bert"), (FixedAnswer, "gpt2"), (ZeroShot, "bert")]
)
def test_compare_runs_on_any_task(with_task, task, architecture):
    methods = ["occlusion", "gradient_x_input", "attention", "gates"]
    comparison = whyword.compare(
        with_task(task, architecture)[0], [TEXT, "it is a good day"], methods=methods
    )
    assert (comparison.examples, comparison.skipped) == (2, {})
    assert {row["method"] for row in comparison.rows} == {*methods, "random"}


@pytest.mark.parametrize(
    ("spec", "lacking"),
    [("smoothgrad", "gradients"), ("rollout", "attention"), ("occlusion:baseline=neutral", "gradients")],
)
def test_a_method_that_needs_more_than_the_model_offers_names_those_that_do_not(with_task, spec, lacking):
    classifier = with_task(ValuesOnly, "bert")[0]
    with pytest.raises(
        whyword.InputError, match=f"no {lacking}. Use random, kernel_shap, shapley, lime, occlusion.$"
    ):
        whyword.explain(classifier, TEXT, method=spec)
    assert whyword.explain(classifier, TEXT, method="occlusion").cost.backward == 0
    assert whyword.explain(classifier, TEXT).method.startswith("shapley:")  # the default that it can serve

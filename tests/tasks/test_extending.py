"""A new task or back end is one class and one registration, and may read any number of segments."""

import pytest
import torch
import zoo
from refusals import refusal

import whyword
from whyword import backends, traits
from whyword.backends.function import FunctionModel
from whyword.model.encoding import Tokenized
from whyword.model.head import Head
from whyword.model.task import Task
from whyword.probe.multipart import probe_for

TEXTS = "the plot", "is thin", "not bad at all"


class Joined(Task):
    """Classifies all of an example's segments, read one after another."""

    name, model_kind, head_class = "joined", "reader of many texts", "ForSequenceClassification"
    most_segments = None
    head = Head(("a", "b", "c"), "softmax")

    def beside_owner(self, owner):
        return iter(())

    def tokenized(self, example, texts, long):
        rows = [self.encoder.tokenize([text], [segment]) for segment, text in enumerate(texts)]
        tokens = [rows[0][0], *(token for row in rows for token in row[1:-1]), rows[0][-1]]
        return Tokenized(tokens, self.encoder.read(tokens, long), self.head)

    def forward(self, inputs, batch):
        return self.model(**inputs).logits


@pytest.fixture
def joined(monkeypatch):
    entry = traits.Traits("joined", f"{__name__}:Joined", labels_the_text=True)
    monkeypatch.setitem(traits.TASKS, "joined", entry)
    model, tokens = zoo.build("bert")
    return whyword.load(model, tokens, task="joined", fast=False), model, tokens


def test_a_registered_task_is_loaded_explained_and_drawn(joined):
    classifier, model, tokens = joined
    explanation = whyword.explain(classifier, TEXTS[0], text_pair=TEXTS[1], method="occlusion")
    expected = zoo.stock_logits(model, tokens, " ".join(TEXTS[:2])).softmax(0)
    assert list(explanation.probabilities.values()) == pytest.approx(expected.tolist(), abs=1e-6)
    assert whyword.Explanation.from_dict(explanation.to_dict()).task == "joined"
    assert "plot" in str(explanation)


def test_a_task_may_read_three_segments(joined):
    classifier, model, tokens = joined
    example = whyword.Example.of(TEXTS, rationale=[(2, 4, 7)])
    (probabilities,) = whyword.predict(classifier, [example])
    expected = zoo.stock_logits(model, tokens, " ".join(TEXTS)).softmax(0)
    assert list(probabilities.values()) == pytest.approx(expected.tolist(), abs=1e-6)
    encoded = classifier.task.encode(example, "word", None)
    words = [TEXTS[segment][start:end] for segment, start, end in encoded.units]
    assert words == " ".join(TEXTS).split()
    assert probe_for(encoded, classifier.vocabulary()).players("unit").tolist() == [-1, *range(8), -1]


def test_a_task_of_two_texts_refuses_a_third(tiny):
    assert "at most 2 texts" in refusal(whyword.predict, tiny, [whyword.Example.of(TEXTS)])


def test_a_registered_back_end_runs_the_models_that_it_accepts(monkeypatch):
    def remote(texts):
        return torch.tensor([[0.9, 0.1] if "thin" in text else [0.2, 0.8] for text in texts])

    class Remote(FunctionModel):
        architecture = "remote model"

        @classmethod
        def runs(cls, model):
            return model is remote

    monkeypatch.setattr(backends, "BACKENDS", [Remote, *backends.BACKENDS])
    classifier = whyword.load(remote, classes=["bad", "good"])
    assert "this remote model" in refusal(whyword.explain, classifier, "so thin", method="gradient")
    assert [unit.score > 1 for unit in whyword.explain(classifier, "so thin").units] == [False, True]

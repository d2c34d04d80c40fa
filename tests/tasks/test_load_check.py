"""`load` refuses a model whose own library computes something else, even for an unknown cause."""

import pytest
import torch
import transformers
from owner_zoo import CLASSES, llama, whole_words
from refusals import refusal
from sentence_transformers import CrossEncoder, SentenceTransformer
from task_zoo import NLI, TAGS, build, labelled, setups
from tests.tasks.test_owners_of_sentence_models import body, classifier_folder, mean

import whyword
from whyword.model.network.owner import require_same_as_owner

PIPELINES = {
    "text-classification": lambda: build("bert", "ForSequenceClassification"),
    "zero-shot-classification": lambda: build("bert", "ForSequenceClassification", **labelled(NLI)),
    "token-classification": lambda: build("bert", "ForTokenClassification", **labelled(TAGS)),
    "text-generation": lambda: (llama(whole_words()), whole_words()),
}


@pytest.mark.parametrize("task", PIPELINES)
def test_a_pipeline_that_rewrites_its_text(task):
    model, tokenizer = PIPELINES[task]()
    pipe = transformers.pipeline(task, model=model, tokenizer=tokenizer)

    class Rewriting(type(pipe)):
        def preprocess(self, text, **keywords):
            text = text | {"text": "warm"} if isinstance(text, dict) else text.replace("good", "warm")
            return super().preprocess(text, **keywords)

    options = {"classes": CLASSES} if "zero" in task else {}
    assert whyword.load(pipe, **options)
    pipe.__class__ = Rewriting
    message = refusal(whyword.load, pipe, **options)
    assert ("differs from that of Rewriting" in message, "the pipeline gets" in message) == (True, True)


def test_a_setting_that_a_later_pipeline_may_read(monkeypatch):
    (model, tokenizer), usual = (
        PIPELINES["text-classification"](),
        transformers.TextClassificationPipeline.postprocess,
    )

    def postprocess(self, outputs, **keywords):
        outputs["logits"] = outputs["logits"] / getattr(self.model.config, "calibration", 1)
        return usual(self, outputs, **keywords)

    monkeypatch.setattr(transformers.TextClassificationPipeline, "postprocess", postprocess)
    assert whyword.load(model, tokenizer)
    model.config.calibration = 1.01
    assert "for a log-probability, and the pipeline gets" in refusal(whyword.load, model, tokenizer)


@pytest.mark.parametrize("options", [{}, {"classes": CLASSES}])
def test_a_generate_that_adds_to_the_prompt(options):
    class Prompting(transformers.LlamaForCausalLM):
        def generate(self, input_ids, attention_mask, **keywords):
            return super().generate(input_ids=torch.nn.functional.pad(input_ids, (1, 0), value=9), **keywords)

    model, tokenizer = build("llama", "ForCausalLM")
    model.__class__ = Prompting
    assert "generate gets" in refusal(whyword.load, model, tokenizer, **options)


@pytest.mark.parametrize(
    ("auto_class", "task"),
    [("ForQuestionAnswering", "QUESTION_ANS"), ("ForSequenceClassification", "SEQ_CLS")],
)
def test_an_adapter_whose_wrapper_changes_the_output(auto_class, task):
    import peft

    model, tokenizer = build("bert", auto_class, num_labels=2)
    adapted = peft.get_peft_model(model, peft.LoraConfig(task_type=task))
    assert whyword.load(adapted, tokenizer)

    def flipped(_module, args, keywords):
        return args, keywords | {"input_ids": keywords["input_ids"].flip(1)}

    adapted.register_forward_pre_hook(flipped, with_kwargs=True)
    assert "differs from that of PeftModel" in refusal(whyword.load, adapted, tokenizer)


def test_an_encode_and_a_predict_that_do_more_than_their_modules(tmp_path):
    class Centred(SentenceTransformer):
        def encode(self, *arguments, **keywords):
            return super().encode(*arguments, **keywords) - 0.5

    class Halved(CrossEncoder):
        def predict(self, *arguments, **keywords):
            return super().predict(*arguments, **keywords) / 2

    assert "encode gets" in refusal(whyword.load, Centred(modules=[body(tmp_path), mean()]))
    assert "predict gets" in refusal(whyword.load, Halved(classifier_folder(tmp_path)))


def test_settings_and_pipelines_that_are_known_not_to_be_followed():
    model, tokenizer = PIPELINES["token-classification"]()
    pipe = transformers.pipeline("ner", model=model, tokenizer=tokenizer, is_split_into_words=True)
    assert "setting is_split_into_words" in refusal(whyword.load, pipe)
    model, tokenizer = build("bert", "ForMaskedLM")
    assert "FillMaskPipeline" in refusal(
        whyword.load, transformers.pipeline("fill-mask", model=model, tokenizer=tokenizer)
    )


@pytest.mark.parametrize("name", [name for name in setups() if name != "function"])
def test_the_check_takes_a_few_short_passes(name, monkeypatch):
    setup, counts = setups()[name], []
    for check in (lambda *_: None, require_same_as_owner):
        monkeypatch.setattr("whyword.backends.network.require_same_as_owner", check)
        (model, tokenizer), calls = setup.build(), []
        model.register_forward_hook(lambda *_, calls=calls: calls.append(1))
        whyword.load(model, tokenizer, **setup.options)
        counts.append(len(calls))
    assert 2 <= counts[1] - counts[0] <= 4

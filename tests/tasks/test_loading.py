"""What `load` accepts, and what it refuses before it can give a wrong explanation."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
import zoo
from zoo import TEXT, assert_close, scores

import whyword
from whyword.model.network.devices import best_device


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(zoo.TINY_BERT, tmp_path / "model")


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text()) | changes
    (folder / "config.json").write_text(json.dumps({k: v for k, v in config.items() if v is not None}))


def refusal(*arguments, **options):
    with pytest.raises(whyword.InputError) as caught:
        whyword.load(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_path_a_live_model_and_a_pipeline_are_the_same_classifier(tiny, folder):
    pipeline = transformers.pipeline("text-classification", str(folder), device="cpu")
    for classifier in (
        whyword.load(folder, device="cpu"),
        whyword.load(pipeline),
        whyword.load(pipeline.model, tokenizer=pipeline.tokenizer),
        whyword.load(pipeline.model, tokenizer=folder),
    ):
        assert (classifier.name, classifier.labels) == (str(folder), ("negative", "positive"))
        assert whyword.explain(classifier, TEXT).units == whyword.explain(tiny, TEXT).units


def test_a_checkpoint_without_a_head(folder):
    transformers.AutoModel.from_pretrained(folder).save_pretrained(folder)
    assert "classifier head would be random" in refusal(folder)


def test_a_head_that_was_trained_for_another_task(tmp_path):
    model, tokens = zoo.build("modernbert")
    transformers.AutoModelForTokenClassification.from_config(model.config).save_pretrained(tmp_path)
    tokens.save_pretrained(tmp_path)
    assert "ModernBertForTokenClassification" in refusal(tmp_path, task="text-classification")


@pytest.mark.parametrize(
    "architecture", ["bert", "roberta", "xlm-roberta", "albert", "deberta-v2", "gpt2", "llama"]
)
def test_a_folder_without_tokenizer_files(tmp_path, architecture):
    model, tokens = zoo.build(architecture)
    model.save_pretrained(tmp_path)
    assert "tokenizer.save_pretrained" in refusal(tmp_path)
    assert len(whyword.load(tmp_path, tokenizer=tokens).labels) == 3


def test_an_old_bert_config_without_a_model_type(tiny, folder):
    edit_config(folder, model_type=None, architectures=None)
    (folder / "tokenizer_config.json").unlink()
    assert (
        whyword.explain(whyword.load(folder, device="cpu"), TEXT).units == whyword.explain(tiny, TEXT).units
    )


def test_another_architecture_without_a_model_type_is_not_taken_for_bert(tmp_path):
    for part in zoo.build("roberta"):
        part.save_pretrained(tmp_path)
    edit_config(tmp_path, model_type=None)
    assert "model_type" in refusal(tmp_path)


@pytest.mark.parametrize(("file", "name"), [("tf_model.h5", "TensorFlow"), ("flax_model.msgpack", "Flax")])
def test_tensorflow_and_flax_weights(folder, file, name):
    (folder / "model.safetensors").rename(folder / file)
    assert f"only {name} weights" in refusal(folder)
    assert "from_tf=True" in refusal(folder)


@pytest.mark.parametrize(
    ("file", "message"),
    [("model.safetensors", "files are whole"), ("config.json", "config"), ("tokenizer.json", "tokenizer")],
)
def test_a_torn_file(folder, file, message):
    (folder / file).write_bytes((folder / file).read_bytes()[:200])
    assert message in refusal(folder)


@pytest.mark.parametrize(
    ("labels", "message"),
    [({0: "a", 1: "b", 2: "c"}, "do not fit its config"), ({0: "a", 1: "a"}, "name of its own")],
)
def test_labels_that_do_not_fit(folder, labels, message):
    edit_config(folder, id2label=labels, label2id=None)
    assert message in refusal(folder)


def test_paths_that_hold_no_model(folder, tmp_path):
    assert "does not exist" in refusal(tmp_path / "absent")
    assert "no config.json" in refusal(tmp_path)
    assert "not a folder" in refusal(folder / "config.json")


def test_wrong_arguments():
    model, tokens = zoo.build("roberta")
    assert "needs its transformers tokenizer" in refusal(model)
    assert "not a sequence classifier" in refusal(model.roberta, tokens)
    assert "tokenizer that the model was trained with" in refusal(model, zoo.tokenizer("wordpiece"))
    assert "no character offsets" in refusal(model, transformers.ByT5Tokenizer())
    assert "cannot be used" in refusal(zoo.TINY_BERT, device="abacus")
    assert "token budget" in refusal(zoo.TINY_BERT, token_budget=0)


def test_a_model_that_reads_the_ids_beside_the_embeddings():
    class IdsForSequenceClassification(transformers.BertForSequenceClassification):
        def forward(self, input_ids, **inputs):
            output = super().forward(input_ids, **inputs)
            output.logits = output.logits + input_ids.sum(dim=1, keepdim=True) / 1000
            return output

    model, tokens = zoo.build("bert")
    assert "not a fixed function" in refusal(IdsForSequenceClassification(model.config), tokens)


def test_a_token_that_was_added_to_the_tokenizer_alone():
    model, tokens = zoo.build("bert")
    tokens.add_tokens(["zzyzx"])
    with pytest.raises(whyword.InputError, match="no embedding for the token 'zzyzx'"):
        whyword.explain(whyword.load(model, tokens), "good zzyzx")


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_device_is_the_fastest_there_is(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert best_device() == expected


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_stays_if_asked_and_is_reduced_in_float32(tiny, folder, dtype):
    transformers.AutoModelForSequenceClassification.from_pretrained(folder, dtype=dtype).save_pretrained(
        folder
    )
    classifier = whyword.load(folder, device="cpu", dtype="auto", token_budget=80)
    spec = "integrated_gradients:steps=400"
    assert classifier._model.dtype == dtype
    # Summed in bfloat16, the later of 400 terms would be too small to count.
    assert_close(
        scores(whyword.explain(classifier, TEXT, method=spec)),
        scores(whyword.explain(tiny, TEXT, method=spec)),
        0.03,
    )


def test_an_output_that_is_not_finite_fails_that_text_alone():
    model, tokens = zoo.build("bert")
    model.get_input_embeddings().weight.data[tokens.convert_tokens_to_ids("plot")] = torch.inf
    broken, fine = whyword.explain_many(whyword.load(model, tokens), ["the plot", "the film"])
    assert "not finite" in broken.error
    assert np.isfinite(scores(fine)).all()

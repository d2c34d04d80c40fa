"""A folder or a live model of sentence-transformers gives that library's own number."""

import json

import pytest
import torch
from owner_zoo import (
    DECODER,
    OTHER,
    SIZES,
    TEXT,
    TURNS,
    byte_pieces,
    explain,
    random_model,
    saved,
    whole_words,
    word_pieces,
)
from refusals import refusal
from safetensors.torch import load_file, save_file
from sentence_transformers import CrossEncoder, MultiVectorEncoder, SentenceTransformer, SparseEncoder
from sentence_transformers.base.modules import Dense, Normalize, Router, Transformer
from sentence_transformers.sentence_transformer.modules import Pooling, StaticEmbedding
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoModelForSequenceClassification,
)
from zoo import assert_close, scores

import whyword
from whyword.tasks.sentence_models import folders

PROMPTS = {"query": "find a film like this: ", "document": "a review: "}
LONG = " ".join([TEXT] * 4)


def body(folder, family="bert", tokenizer=None, sizes=SIZES, **settings):
    tokenizer = tokenizer or word_pieces()
    return Transformer(
        saved(random_model(AutoModel, family, tokenizer, **sizes), tokenizer, folder / "body"), **settings
    )


def dense(outputs, **settings):
    return Dense(32, outputs, init_weight=torch.randn(outputs, 32) / 2, **settings)


def encoder(*later, first=body, **settings):
    return lambda folder: SentenceTransformer(
        modules=[first(folder), *(make() for make in later)], **settings
    )


def mean():
    return Pooling(32, "mean")


def last():
    return Pooling(32, "lasttoken")


def chatting(folder, **settings):
    return body(folder, "llama", byte_pieces(TURNS), DECODER, **settings)


def static(folder):
    torch.manual_seed(0)
    return StaticEmbedding(word_pieces(), embedding_dim=16)


def colbert(folder):
    """The folder has PyLate's layout."""
    path = folder / "pylate"
    encoder(lambda: dense(8, bias=False, activation_function=None))(folder).save(
        str(path), create_model_card=False
    )
    kinds = {"": "sentence_transformers.models.Transformer", "1_Dense": "pylate.models.Dense.Dense"}
    files = {
        "modules.json": [
            {"idx": n, "name": str(n), "path": place, "type": kind}
            for n, (place, kind) in enumerate(kinds.items())
        ],
        "1_Dense/config.json": {
            "in_features": 32,
            "out_features": 8,
            "bias": False,
            "activation_function": "torch.nn.modules.linear.Identity",
        },
        "config_sentence_transformers.json": {
            "model_type": "ColBERT",
            "similarity_fn_name": "MaxSim",
            "query_prefix": "",
            "document_prefix": "",
            "query_length": 32,
            "document_length": 64,
            "do_query_expansion": False,
            "attend_to_expansion_tokens": False,
            "skiplist_words": [],
        },
    }
    for name, content in files.items():
        (path / name).write_text(json.dumps(content))
    model = MultiVectorEncoder(str(path))
    assert explain(path, text_pair=OTHER).probabilities == {
        "similarity": pytest.approx(similarity(model), rel=1e-5)
    }
    return model


def sparse(folder):
    return SparseEncoder(
        saved(
            random_model(AutoModelForMaskedLM, "bert", word_pieces(), **SIZES), word_pieces(), folder / "body"
        )
    )


T5 = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 2, "num_heads": 2}
WITH_GRADIENTS = {
    "truncate_dim": encoder(mean, Normalize, truncate_dim=4),
    **{name: encoder(mean, similarity_fn_name=name) for name in ("dot", "euclidean", "manhattan")},
    "prompts": encoder(mean, prompts=PROMPTS),
    "prompts left out of the pooling": encoder(
        lambda: Pooling(32, "mean", include_prompt=False), prompts=PROMPTS
    ),
    "a chat template": encoder(last, first=chatting, prompts=PROMPTS),
    "a chat template and a limit": encoder(last, first=lambda folder: chatting(folder, max_seq_length=12)),
    "processing_kwargs": encoder(
        mean, first=lambda f: body(f, processing_kwargs={"text": {"max_length": 6, "truncation": True}})
    ),
    "a length for each role": encoder(
        mean, first=lambda folder: body(folder, query_length=7, document_length=9)
    ),
    "lower case": encoder(mean, first=lambda f: body(f, tokenizer=byte_pieces(), do_lower_case=True)),
    "a dense layer before the pooling": encoder(
        lambda: dense(32, module_input_name="token_embeddings"), mean
    ),
    "a residual dense layer": encoder(mean, lambda: dense(32, use_residual=True)),
    "a dense layer for each role": encoder(mean, lambda: Router.for_query_document([dense(8)], [dense(8)])),
    "t5": encoder(mean, first=lambda folder: body(folder, "t5", whole_words(), T5)),
}
AS_FUNCTIONS = {
    "static": encoder(first=static),
    "a body for each role": encoder(
        first=lambda f: Router.for_query_document([static(f)], [body(f), mean(), dense(16)])
    ),
    "colbert": colbert,
    "sparse": sparse,
}


def similarity(model, text=TEXT, other=OTHER):
    return float(model.similarity(model.encode_query([text]), model.encode_document([other])))


@pytest.mark.parametrize("name", [*WITH_GRADIENTS, *AS_FUNCTIONS])
def test_the_similarity_is_that_of_a_query_and_a_document(name, tmp_path):
    model = (WITH_GRADIENTS | AS_FUNCTIONS)[name](tmp_path)
    model.save(str(tmp_path / "saved"), create_model_card=False, safe_serialization="dense" not in name)
    stored, classifier, expected = whyword.load(tmp_path / "saved"), whyword.load(model), similarity(model)
    for each in (stored, classifier):
        assert ("gradients" in each.offers) == (name in WITH_GRADIENTS)
        method = "gates:passes=1" if name in WITH_GRADIENTS else "occlusion"
        ours = whyword.explain(each, TEXT, text_pair=OTHER, method=method)
        assert ours.probabilities == {"similarity": pytest.approx(expected, rel=1e-5, abs=1e-5)}
        assert ours.extra.get("similarity", "cosine") == model.similarity_fn_name
    assert stored.digest() == whyword.load(tmp_path / "saved").digest()
    short = "The story is", "A film"  # within every limit
    deleted = whyword.explain(classifier, short[0], text_pair=short[1], method="occlusion:baseline=delete")
    effects = [
        similarity(model, *short) - similarity(model, *less)
        for less in [("The is", "A film"), (short[0], "A")]
    ]
    assert_close(scores(deleted)[[1, 4]], effects, 2e-3)
    assert [unit.text for unit in deleted.units] == " ".join(short).split()


@pytest.mark.parametrize(("name", "method"), [("prompts", "tested"), ("static", "shapley")])
def test_the_default_method_follows_from_what_the_model_offers(name, method, tmp_path):
    classifier = whyword.load((WITH_GRADIENTS | AS_FUNCTIONS)[name](tmp_path))
    assert whyword.explain(classifier, TEXT, text_pair=OTHER).method.startswith(method)


@pytest.mark.parametrize("measure", ["cosine", "dot", "euclidean"])
def test_the_backward_rules_pass_through_the_librarys_modules(measure, tmp_path):
    model = encoder(mean, lambda: dense(8), Normalize, similarity_fn_name=measure, prompts=PROMPTS)(
        tmp_path
    ).double()
    total, parts = (
        scores(explain(model, text_pair=OTHER, method=f"{spec}baseline=mean")).sum()
        for spec in ("shapley:samples=4,", "deeplift:")
    )
    assert parts == pytest.approx(total, rel=1e-3)
    assert scores(explain(model, text_pair=OTHER, method="attnlrp")).any()
    assert {"cosine": "cosine", "dot": "dot product", "euclidean": "Euclidean"}[measure] in str(
        explain(model, text_pair=OTHER)
    )


def test_a_config_that_only_another_library_reads_is_no_obstacle(tmp_path):
    (model := AS_FUNCTIONS["static"](tmp_path)).save(str(tmp_path), create_model_card=False)
    (tmp_path / "config.json").write_text(
        json.dumps({"model_type": "model2vec", "architectures": ["StaticModel"]})
    )
    assert explain(tmp_path, text_pair=OTHER).probabilities["similarity"] == pytest.approx(
        similarity(model), abs=1e-5
    )


def test_a_text_that_the_library_cuts_is_reported_also_for_a_function(tmp_path):
    model = colbert(tmp_path)
    ours = explain(model, text=LONG, text_pair=OTHER)
    assert ("truncated" in ours.warnings[0], explain(model, text_pair=OTHER).warnings) == (True, ())
    assert "limit in tokens" in refusal(explain, model, text=LONG, text_pair=OTHER, long="error")


def test_weighted_mean_pooling_does_not_overflow_in_float16(tmp_path):
    model, text = encoder(lambda: Pooling(32, "weightedmean"))(tmp_path), " ".join([TEXT] * 35)
    expected = similarity(model, text)
    ours = explain(model.half(), text=text, text_pair=OTHER, load={"dtype": "auto"})
    assert ours.probabilities["similarity"] == pytest.approx(expected, abs=0.01)


def classifier_folder(folder, labels=1):
    model = random_model(
        AutoModelForSequenceClassification, "bert", word_pieces(), **SIZES, num_labels=labels
    )
    return saved(model, word_pieces(), folder / "body")


def judging_language_model(folder):
    tokenizer = byte_pieces(TURNS + "<|assistant|>")
    tokenizer.add_tokens(["yes", "no"])
    return CrossEncoder(
        saved(random_model(AutoModelForCausalLM, "llama", tokenizer, **DECODER), tokenizer, folder / "body"),
        max_length=60,
    )


CROSS_ENCODERS = {
    "a prompt": lambda f: CrossEncoder(
        classifier_folder(f), prompts={"rank": PROMPTS["query"]}, default_prompt_name="rank", max_length=40
    ),
    "three sigmoids": lambda f: CrossEncoder(classifier_folder(f, 3), activation_fn=torch.nn.Sigmoid()),
    "another activation": lambda f: CrossEncoder(classifier_folder(f), activation_fn=torch.nn.Tanh()),
    "a dense head": lambda f: CrossEncoder(
        modules=[body(f), Pooling(32, "cls"), dense(1, activation_function=None, module_output_name="scores")]
    ),
    "a language model": judging_language_model,
}


@pytest.mark.parametrize("name", CROSS_ENCODERS)
def test_a_cross_encoder_gives_the_scores_of_predict(name, tmp_path):
    model, pairs = CROSS_ENCODERS[name](tmp_path), [(TEXT, OTHER), ("It is", OTHER), (OTHER, LONG)]
    model.save(str(tmp_path / "saved"), create_model_card=False)
    for source in (tmp_path / "saved", model):
        for ours, pair in zip(whyword.explain_many(whyword.load(source), pairs), pairs, strict=True):
            assert list(ours.probabilities.values()) == pytest.approx(
                model.predict([pair]).flatten().tolist(), abs=1e-5
            )
            assert ours.method.startswith("tested")
    assert "compares two texts" in refusal(explain, model)


@pytest.mark.parametrize("key", ["sbert_ce_default_activation_function", "sentence_transformers"])
def test_an_activation_in_an_older_cross_encoders_config_is_followed(key, tmp_path):
    path, sigmoid = classifier_folder(tmp_path, 3), "torch.nn.modules.activation.Sigmoid"
    config = tmp_path / "body" / "config.json"
    config.write_text(
        json.dumps(
            json.loads(config.read_text()) | {key: sigmoid if "sbert" in key else {"activation_fn": sigmoid}}
        )
    )
    ours = list(explain(path, text_pair=OTHER).probabilities.values())
    assert ours == pytest.approx(CrossEncoder(path).predict([(TEXT, OTHER)])[0].tolist(), abs=1e-5)


def test_a_live_model_comes_back_unchanged(tmp_path):
    model = WITH_GRADIENTS["prompts"](tmp_path).train()

    def state():
        modules = [(each.training, len(each._forward_hooks), set(vars(each))) for each in model.modules()]
        return (
            modules,
            model.tokenizer.backend_tokenizer.to_str(),
            [p.requires_grad for p in model.parameters()],
        )

    before = state()
    explain(model, text_pair=OTHER, method=None)
    assert state() == before


def test_folders_that_are_refused(tmp_path, monkeypatch):
    WITH_GRADIENTS["dot"](tmp_path).save(str(path := tmp_path / "saved"), create_model_card=False)
    with monkeypatch.context() as patch:
        patch.setattr(folders, "find_spec", lambda name: None)
        assert refusal(whyword.load, path).endswith("pip install sentence-transformers")
    weights = load_file(path / "model.safetensors")
    save_file(
        {k: v for k, v in weights.items() if "layer.1.output.dense" not in k}, path / "model.safetensors"
    )
    assert "no weights for encoder.layer.1.output.dense" in refusal(whyword.load, path)
    (path / "modules.json").write_text(
        json.dumps([{"idx": 0, "name": "0", "type": "mine.Module", "path": ""}])
    )
    assert "brings its own code" in refusal(whyword.load, path)
    (path / "model_head.pkl").write_bytes(b"never read")
    assert "SetFit" in refusal(whyword.load, path)

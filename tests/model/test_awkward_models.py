"""Wrapped, quantised, adapted and other unusual models give the plain model's scores or a reason."""

import copy
import warnings

import httpx2
import numpy as np
import pytest
import torch
import transformers
import zoo
from huggingface_hub.errors import GatedRepoError
from refusals import refusal
from zoo import PAIR, TEXT, TINY_BERT, assert_close, scores

import whyword

Bert = transformers.BertForSequenceClassification
TOKENS = zoo.tokenizer("wordpiece")


class Narrow(Bert):
    def forward(self, input_ids, attention_mask=None, token_type_ids=None):
        return super().forward(input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids)


class Tupled(Bert):
    def forward(self, *arguments, **keywords):
        return (self.classifier(self.bert(*arguments, **keywords)[1]),)


class OwnClass(transformers.BertPreTrainedModel):
    def __init__(self, config):
        super().__init__(config)
        self.bert, self.classifier = transformers.BertModel(config), torch.nn.Linear(32, 2)
        self.post_init()

    def forward(self, input_ids, attention_mask, token_type_ids, labels=None):
        return None, self.classifier(self.bert(input_ids, attention_mask, token_type_ids)[1])


def offloaded(folder):
    places = {"bert.embeddings": "disk", "bert.encoder": "disk", "bert.pooler": "cpu", "classifier": "cpu"}
    return Bert.from_pretrained(TINY_BERT, device_map=places | {"dropout": "cpu"}, offload_folder=folder)


WRAPPED = {
    "compiled": lambda _: torch.compile(Bert.from_pretrained(TINY_BERT)),
    "data parallel": lambda _: torch.nn.DataParallel(Bert.from_pretrained(TINY_BERT)),
    "narrow forward": lambda _: Narrow.from_pretrained(TINY_BERT),
    "tuple": lambda _: Tupled.from_pretrained(TINY_BERT),
    "own class": lambda _: OwnClass.from_pretrained(TINY_BERT),
    "device map": offloaded,
}


@pytest.mark.parametrize("name", WRAPPED)
def test_a_wrapped_model_gives_the_plain_models_scores(tiny, name, tmp_path):
    classifier = whyword.load(WRAPPED[name](tmp_path), TOKENS)
    for method in ("gates", "gradient_x_input", "occlusion:baseline=mean", "attnlrp"):
        ours, plain = (whyword.explain(c, TEXT, text_pair=PAIR, method=method) for c in (classifier, tiny))
        assert_close(scores(ours), scores(plain), 1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("part", ["one layer", "dense layers", "everything"])
def test_a_quantised_model_gets_no_gradient_and_its_own_outputs(part):
    from torch.ao import quantization as q

    dense = {torch.nn.Linear: q.default_dynamic_qconfig}
    parts = {
        "one layer": {"bert.encoder.layer.1.output.dense": q.default_dynamic_qconfig},
        "dense layers": dense,
        "everything": dense | {torch.nn.Embedding: q.float_qparams_weight_only_qconfig},
    }
    model = q.quantize_dynamic(Bert.from_pretrained(TINY_BERT), parts[part])
    classifier = whyword.load(model, TOKENS)
    assert "quantised Bert" in refusal(whyword.explain, classifier, TEXT, method="gradient_x_input")
    ours = whyword.explain(
        classifier, "it is good", method="occlusion:baseline=delete,output=logit", target=1
    )
    whole, *less = (
        zoo.stock_logits(model, TOKENS, t)[1] for t in ("it is good", "is good", "it good", "it is")
    )
    assert_close(scores(ours), [whole - each for each in less], 1e-5)
    assert whyword.explain(classifier, "it is good").method.startswith("shapley")
    assert len(classifier.digest()) == 64


@pytest.mark.parametrize(
    "settings",
    [
        *({"function_to_apply": name} for name in ("sigmoid", "softmax", "none")),
        {"truncation": True, "max_length": 9},
        {"max_length": 9},
        {"truncation": "only_first", "max_length": 9},
        {"truncation": False, "max_length": 9},
    ],
)
def test_a_pipeline_gives_its_own_numbers(settings):
    pipeline = transformers.pipeline("text-classification", TINY_BERT, top_k=None, device="cpu", **settings)
    theirs = {each["label"]: each["score"] for each in pipeline([{"text": TEXT, "text_pair": PAIR}])[0]}
    ours = whyword.explain(whyword.load(pipeline), TEXT, text_pair=PAIR)
    assert ours.probabilities == pytest.approx(theirs, abs=1e-5)


def test_a_pipelines_setting_that_whyword_cannot_follow_is_refused():
    pipeline = transformers.pipeline("text-classification", TINY_BERT, add_special_tokens=False, device="cpu")
    assert "setting add_special_tokens" in refusal(whyword.load, pipeline)


def test_bigbird_keeps_its_sparse_attention():
    model, tokens = zoo.build("big_bird", block_size=2, num_random_blocks=1)
    texts = [" ".join([TEXT] * 3), "good", " ".join([TEXT] * 3) + " it is"]
    expected = [zoo.stock_logits(copy.deepcopy(model), tokens, text).softmax(0).tolist() for text in texts]
    modules, state = list(model.modules()), np.random.get_state()[1].tolist()
    for ours, theirs in zip(
        whyword.explain_many(whyword.load(model, tokens), texts, method="gradient"), expected, strict=True
    ):
        assert list(ours.probabilities.values()) == pytest.approx(theirs, abs=1e-5)
    assert (model.bert.attention_type, list(model.modules())) == ("block_sparse", modules)
    assert np.random.get_state()[1].tolist() == state


def small(family, **settings):
    config = transformers.AutoConfig.for_model(family, vocab_size=len(TOKENS), pad_token_id=0, **settings)
    return whyword.load(zoo.randomised(config), TOKENS)


def test_reformer_is_refused_gradients_and_is_not_advised_to_use_them():
    sizes = {"hidden_size": 16, "attention_head_size": 8, "num_attention_heads": 2, "feed_forward_size": 32}
    positions = {"axial_pos_shape": [8, 16], "axial_pos_embds_dim": [8, 8], "max_position_embeddings": 128}
    classifier = small("reformer", **sizes, **positions, attn_layers=["local", "local"])
    for method in ("gradient", "attnlrp"):
        assert refusal(whyword.explain, classifier, TEXT, method=method).endswith(
            "lime, occlusion, contextcite."
        )
    assert whyword.explain(classifier, "it is good").method.startswith("shapley")


def test_a_text_on_which_the_model_fails_gets_an_error_and_the_rest_go_on():
    classifier = small("funnel", block_sizes=[1, 1, 1], d_model=16, n_head=2, d_head=8, d_inner=32)
    texts = ["It is good.", "Dull.", TEXT]
    errors = [each.error for each in whyword.explain_many(classifier, texts, method="gradient")]
    assert (errors[0], errors[2], "The model fails on a row of 4 tokens" in errors[1]) == (None, None, True)


@pytest.mark.parametrize("has_a_head", [True, False])
def test_an_adapter_gives_the_merged_models_scores(tmp_path, has_a_head):
    import peft

    base = TINY_BERT if has_a_head else tmp_path / "base"
    for part in () if has_a_head else (transformers.AutoModel.from_pretrained(TINY_BERT), TOKENS):
        part.save_pretrained(base)
    settings = peft.LoraConfig(task_type="SEQ_CLS", r=2, target_modules=["query"], init_lora_weights=False)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = peft.get_peft_model(
            Bert.from_pretrained(base, **{} if has_a_head else {"num_labels": 3}), settings
        ).eval()
    model.save_pretrained(tmp_path / "adapter")
    expected = zoo.stock_logits(model, TOKENS, TEXT).softmax(0).tolist()
    live, merged = (
        whyword.explain(each, TEXT)
        for each in (whyword.load(model, TOKENS), whyword.load(tmp_path / "adapter"))
    )
    assert list(merged.probabilities.values()) == pytest.approx(expected, abs=1e-6)
    assert_close(scores(live), scores(merged), 1e-3)


def test_weights_that_the_class_never_uses_are_named(tmp_path):
    model = Bert.from_pretrained(TINY_BERT)
    model.cls = torch.nn.Linear(2, 2)  # a head from pre-training is no cause for a warning
    for part in (model, TOKENS):
        part.save_pretrained(tmp_path / "fine")
    model.pre_head = torch.nn.Linear(32, 32)
    for part in (model, TOKENS):
        part.save_pretrained(tmp_path / "odd")
    with pytest.warns(whyword.ExplanationWarning, match=r"\(pre_head.bias, pre_head.weight\)"):
        classifier = whyword.load(tmp_path, subfolder="odd")
    assert "pre_head" in whyword.explain(classifier, TEXT).warnings[0]
    with warnings.catch_warnings(action="error", category=whyword.ExplanationWarning):
        whyword.load(tmp_path, subfolder="fine")


def test_the_default_device_changes_nothing(tiny):
    def results():
        model = whyword.load(TINY_BERT, device="cpu")
        return whyword.explain(model, TEXT).units, whyword.compare(model, [TEXT], methods=["gradient"]).rows

    expected = results()
    torch.set_default_device("meta")
    try:
        assert (results(), torch.get_default_device().type) == (expected, "meta")
    finally:
        torch.set_default_device(None)


def test_reduced_precision_of_products_does_not_fail_the_checks(monkeypatch):
    seen, forward = set(), Bert.forward
    monkeypatch.setattr(
        Bert, "forward", lambda *a, **k: seen.add(torch.get_float32_matmul_precision()) or forward(*a, **k)
    )
    torch.set_float32_matmul_precision("medium")
    try:
        backend = whyword.load(TINY_BERT, device="cpu").backend
        assert (backend, seen, torch.get_float32_matmul_precision()) == ("fast", {"highest"}, "medium")
    finally:
        torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize(
    "message", ["Invalid buffer size: 9.00 GB", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED"]
)
def test_every_devices_lack_of_memory_halves_the_batch(tiny, message):
    classifier = whyword.load(TINY_BERT, device="cpu")
    network = classifier.engine.network

    def small_device(batch):
        if batch.ids.numel() > 60:
            raise RuntimeError(message)
        return network(batch)

    classifier.engine.network = small_device
    ours, plain = (whyword.explain(each, TEXT, method="occlusion") for each in (classifier, tiny))
    assert_close(scores(ours), scores(plain), 1e-4)
    assert classifier.engine.token_budget < 120


def test_a_half_precision_checkpoint_loads_in_float32(tmp_path):
    for part in (Bert.from_pretrained(TINY_BERT, dtype=torch.bfloat16), TOKENS):
        part.save_pretrained(tmp_path)
    assert [whyword.load(tmp_path, device="cpu", dtype=d).backend for d in ("auto", None, torch.float32)] == [
        "stock",
        "fast",
        "fast",
    ]
    assert "Unknown dtype 'fp32'" in refusal(whyword.load, tmp_path, dtype="fp32")
    assert "only the hub has revisions" in refusal(whyword.load, tmp_path, revision="main")
    assert "go with a model's name" in refusal(whyword.load, *zoo.build("bert"), dtype="float32")


def test_a_gated_repository_is_named_as_such(monkeypatch):
    def refuse(*arguments, **keywords):
        response = httpx2.Response(403, request=httpx2.Request("GET", "http://127.0.0.1/"))
        raise GatedRepoError("Access is restricted.", response=response)

    monkeypatch.setattr(transformers.utils.hub, "hf_hub_download", refuse)
    assert "gated repository. Accept its terms" in refusal(whyword.load, "someone/model")

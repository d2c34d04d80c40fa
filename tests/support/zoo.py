"""Tiny random models and tokenizers that need no download."""

import copy
import json
from functools import cache
from pathlib import Path
from string import ascii_letters, digits, punctuation

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

import whyword

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
TINY_BERT = str(FIXTURES / "reference" / "tiny-bert")
HARD_TEXTS = [json.loads(line) for line in (FIXTURES / "reference" / "hard_texts.jsonl").open()]
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXT, PAIR = "The plot isn't thin, it is superb.", "Not bad at all"

_WORDS = [
    "the",
    "plot",
    "is",
    "thin",
    "it",
    "superb",
    "bad",
    "at",
    "all",
    "good",
    "day",
    "not",
    "room",
    "was",
]
_SPECIALS = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>", "mask": "<mask>"}


def _wrapped(backend, **specials):
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        model_input_names=["input_ids", "attention_mask"],
        **{f"{name}_token": token for name, token in specials.items()},
    )


def _bpe(specials):
    vocabulary = [*specials, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    merges = dict.fromkeys(
        [(f"Ġ{word[:i]}", word[i]) for word in _WORDS for i in range(len(word))] + [(".", ".")]
    )
    vocabulary += [left + right for left, right in merges]
    backend = Tokenizer(models.BPE({token: i for i, token in enumerate(vocabulary)}, list(merges)))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    return backend


def _unigram():
    pieces = [
        *_SPECIALS.values(),
        "▁",
        *ascii_letters,
        *digits,
        *punctuation,
        *(f"▁{word}" for word in _WORDS),
    ]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    backend.normalizer = normalizers.NFKC()
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.decoder = decoders.Metaspace()
    return backend


def tokenizer(kind):
    """A new tokenizer, which a test may change."""
    return copy.deepcopy(_tokenizer(kind))


@cache
def _tokenizer(kind):
    if kind == "wordpiece":
        return transformers.AutoTokenizer.from_pretrained(TINY_BERT)
    if kind == "bare_bpe":  # as GPT-2's: no template, no pad token, no mask token
        return _wrapped(_bpe(["<|endoftext|>"]), **dict.fromkeys(["bos", "eos", "unk"], "<|endoftext|>"))
    backend = _bpe(_SPECIALS.values()) if kind == "bpe" else _unigram()
    if kind == "bos_unigram":  # as Llama's
        backend.post_processor = processors.TemplateProcessing("<s> $A", "<s> $A <s> $B", [("<s>", 0)])
        return _wrapped(backend, bos="<s>", eos="</s>", unk="<unk>")
    backend.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    return _wrapped(backend, **_SPECIALS)


# model_type: its tokenizer, and the settings that make it typical of its kind
ARCHITECTURES = {
    "bert": ("wordpiece", {}),
    "distilbert": ("wordpiece", {"hidden_dim": 24}),
    "roberta": ("bpe", {"type_vocab_size": 1}),
    "xlm-roberta": ("unigram", {"type_vocab_size": 1}),
    "electra": ("wordpiece", {"embedding_size": 8}),
    "albert": ("wordpiece", {"embedding_size": 8}),
    "mpnet": ("bpe", {}),
    "deberta-v2": (
        "unigram",
        {
            "relative_attention": True,
            "position_biased_input": False,
            "pos_att_type": ["p2c", "c2p"],
            "position_buckets": 16,
            "norm_rel_ebd": "layer_norm",
            "share_att_key": True,
            "pooler_hidden_size": 16,
        },
    ),
    "modernbert": (
        "bpe",
        {"local_attention": 8, "classifier_pooling": "mean", "cls_token_id": 0, "sep_token_id": 2},
    ),
    "gpt2": ("bare_bpe", {}),
    "llama": ("bos_unigram", {"num_key_value_heads": 1}),
}
BERT_FAMILY = ["bert", "distilbert", "roberta", "xlm-roberta", "electra"]


def build(architecture, tokens=None, **settings):
    """A new model, in evaluation mode, and its tokenizer."""
    tokens = tokens or tokenizer(
        ARCHITECTURES[architecture][0] if architecture in ARCHITECTURES else "wordpiece"
    )
    return randomised(configured(architecture, tokens, **settings)), tokens


def configured(architecture, tokens, **settings):
    _, typical = ARCHITECTURES.get(architecture, (None, {}))
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2}
    ids = {f"{name}_token_id": getattr(tokens, f"{name}_token_id") for name in ("pad", "bos", "eos")}
    common = {"vocab_size": len(tokens), "max_position_embeddings": 96, "num_labels": 3, **sizes, **ids}
    return transformers.AutoConfig.for_model(architecture, **common | typical | settings)


def randomised(config, auto_class=transformers.AutoModelForSequenceClassification):
    """Fresh models have zero biases, unit norms and near-uniform attention, which would hide mistakes."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = auto_class.from_config(config).eval()
        for name, parameter in model.named_parameters():
            is_scale = parameter.ndim == 1 and name.endswith("weight")
            torch.nn.init.normal_(parameter, mean=float(is_scale), std=0.25)
    return model


@cache
def classifier(architecture, fast=True):
    """Shared between tests, and in float64, so that tolerances can be tight."""
    model, tokens = build(architecture)
    return whyword.load(model.double(), tokens, fast=fast)


def stock_logits(model, tokens, text, text_pair=None, **options):
    inputs = tokens(text, text_pair, return_tensors="pt", **options)
    if model.config.model_type == "distilbert":
        inputs.pop("token_type_ids", None)
    with torch.no_grad():
        return model(**inputs).logits[0]


def scores(explanation):
    """With NaN for a unit that the model never saw."""
    assert explanation.error is None
    return np.array([unit.score for unit in explanation.units], dtype=float)


def assert_close(actual, expected, tolerance):
    """Within a share of the largest expected value."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.nanmax(np.abs(expected)) + 1e-12)

"""The models and texts that the benchmarks run."""

import random
import tempfile
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
import transformers

import whyword
from whyword import defaults
from whyword.data import sources

BERT = "google-bert/bert-base-uncased"
MODELS = defaults.MODEL, BERT
# These sentences are model-written, and are about as long as SST's.
TEXTS = [
    "The plot is thin, but the acting is superb.",
    "A slow first hour gives way to an ending that is worth every minute of the wait.",
    "For all its costly sets and famous faces, the film never finds a reason for us to care who wins.",
    "It is hard to say what is more tiresome here: the jokes that arrive a beat too late, or the music that "
    "keeps telling us when to laugh at them.",
    "The director trusts her young cast with long, quiet scenes, and they repay her with a portrait of a "
    "family in trouble that feels honest, funny and, in the end, surprisingly hopeful.",
]


def stock_model(name: str, device: str = "cpu") -> tuple[Any, Any]:
    """Loads a model and its tokenizer. A missing classification head is random, which is just as fast."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name).to(device)
    # With frozen weights, Captum and SHAP do not store the activations that only weight gradients need.
    return model.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(name)


@dataclass(frozen=True)
class Subject:
    """A model and its tokenizer for Captum and SHAP, and the same weights as whyword loads them."""

    model: Any
    tokenizer: Any
    classifier: whyword.Classifier
    in_bfloat16: whyword.Classifier | None = None

    @classmethod
    def of(cls, name: str, device: str = "cpu") -> Self:
        model, tokenizer = stock_model(name, device)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            model.save_pretrained(folder)
            ours = [whyword.load(folder, tokenizer, device=device, dtype=each) for each in (None, "bfloat16")]
        return cls(model, tokenizer, *ours)

    def ids(self, text: str) -> torch.Tensor:
        return self.tokenizer(text, return_tensors="pt")["input_ids"].to(self.model.device)

    def length(self, text: str) -> int:
        return self.ids(text).shape[1]

    def scores(self, method: str, text: str) -> np.ndarray:
        explanation = whyword.explain(self.classifier, text, method=method, unit="token", long="error")
        return np.array([unit.score for unit in explanation.units])


def sst_texts(sst: str) -> list[str]:
    """Returns the texts of SST's test split in a fixed random order."""
    texts = [example.text for example in sources.read(f"sst:{sst}", split="test").examples]
    return random.Random(0).sample(texts, len(texts))


def sst_sentences(sst: str | None, split: str) -> list[whyword.Example]:
    """Returns a split's whole sentences, without train's phrases. With no path, SST is downloaded."""
    examples = sources.read(f"sst:{sst}" if sst else "sst", split=split).examples
    return [whyword.Example(e.text, id=e.id, labels=e.labels) for e in examples if "phrase" not in str(e.id)]


def sentences(subject: Subject, texts: list[str], count: int) -> list[str]:
    """Picks `count` texts at evenly spaced quantiles of length, starting with those nearest the median."""
    ordered = sorted(texts, key=subject.length)
    quantiles = sorted((np.arange(count) + 0.5) / count, key=lambda quantile: abs(quantile - 0.5))
    return [ordered[int(quantile * len(ordered))] for quantile in quantiles]


def document(subject: Subject, texts: list[str], tokens: int) -> str:
    """Joins random texts into a document of `tokens` tokens, counting special tokens such as [CLS]."""
    text = " ".join(random.Random(tokens).sample(texts, tokens // 5))
    encoded = subject.tokenizer(text, truncation=True, max_length=tokens, return_offsets_mapping=True)
    return text[: max(end for _, end in encoded["offset_mapping"])]

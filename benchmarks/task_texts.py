"""A published model and real texts for each task, with a dev and a test split."""

import random
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from contexts import questions

from whyword import Example, defaults
from whyword.data import sources
from whyword.text.units import sentences

_WORDS_IN_A_PASSAGE = 60  # about as many as in the passages on which the reranker was trained
_SENTIMENTS = ["negative", "positive"]
_QUICK: dict[str, Any] = {"dtype": "bfloat16"}  # for the costliest tasks


def reviews(data: Path, split: str) -> list[Example]:
    found = sources.read(f"sst:{data / 'sst'}", split=split).examples
    return [Example(each.text) for each in random.Random(0).sample(found, len(found))]


def passages(data: Path, split: str, most_words: int = _WORDS_IN_A_PASSAGE) -> list[tuple[str, str]]:
    """Returns XQuAD's questions, each with its answer's sentence and as many neighbours as fit."""
    found = []
    for each in questions(str(data / "xquad" / "xquad.en.json"), split, 1):
        places, (_, answer, _) = list(sentences(each.text)), each.rationale[0]
        first = last = max(index for index, (start, _) in enumerate(places) if start <= answer)
        for step in (1, -1, 2, -2):
            low, high = max(min(first, last + step), 0), min(max(last, first + step), len(places) - 1)
            if len(each.text[places[low][0] : places[high][1]].split()) <= most_words:
                first, last = low, high
        if len((passage := each.text[places[first][0] : places[last][1]]).split()) <= _WORDS_IN_A_PASSAGE:
            found.append((each.text_pair, passage))
    return found


def entities(data: Path, split: str) -> list[Example]:
    """Returns the texts of WNUT 2017 in which people marked an entity. The first entity is explained."""
    name = "emerging.dev.conll" if split == "dev" else "emerging.test.annotated"
    found = sources.read(f"conll:{data / 'wnut17' / name}").examples
    firsts = {each.text: Example(each.text, focus=each.focus) for each in reversed(found)}
    return random.Random(0).sample(list(firsts.values()), len(firsts))


class Setting(NamedTuple):
    model: str
    examples: Callable[[Path, str], list[Example]]
    options: Mapping[str, Any] = {}


TASKS = {
    "classification": Setting(defaults.MODEL, reviews),
    "reranking": Setting(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        lambda data, split: list(map(Example.of, passages(data, split))),
    ),
    "similarity": Setting(
        "sentence-transformers/all-MiniLM-L6-v2",
        lambda data, split: list(map(Example.of, passages(data, split, 0))),
    ),
    "zero-shot": Setting("cross-encoder/nli-MiniLM2-L6-H768", reviews, {"classes": _SENTIMENTS} | _QUICK),
    "prompted": Setting(
        "google/flan-t5-small",
        reviews,
        {"classes": _SENTIMENTS, "prompt": "Review: {text}\nIs this review negative or positive?"},
    ),
    "tagging": Setting("dslim/bert-base-NER", entities, _QUICK),
    "question answering": Setting(
        "distilbert/distilbert-base-cased-distilled-squad",
        lambda data, split: [Example.of(pair[::-1]) for pair in passages(data, split)],
        _QUICK,
    ),
}

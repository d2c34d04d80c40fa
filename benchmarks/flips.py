"""Measures how often `flip` is as short as exhaustive search, on a random sample of SST's sentences.

    python benchmarks/flips.py SST_FOLDER --split test --sentences 130 --most-words 30

The cache keeps every result, so a run that was stopped goes on where it was. Delete it after a change to
the search, or give --search-again to keep only the exhaustive search's predictions.
"""

import argparse
import random
import shelve
from collections import Counter
from collections.abc import MutableMapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import torch
import transformers
from scipy.stats import binomtest
from workloads import sst_sentences

import whyword
from whyword import defaults
from whyword.text.deletion import edited
from whyword.text.units import words

MOST_DELETIONS = 3
DOUBTFUL = 1.0  # a margin in bfloat16 below this is computed again in float32
BLOCK = 256  # texts between two looks for a flip


class Oracle:
    """Tries every set of deletions with transformers alone. bfloat16 sorts out what is far from a flip."""

    def __init__(self, cache: MutableMapping[str, Any]) -> None:
        load = transformers.AutoModelForSequenceClassification.from_pretrained
        self.exact, self.quick = load(defaults.MODEL), load(defaults.MODEL, dtype="bfloat16")
        self.tokenizer, self.cache = transformers.AutoTokenizer.from_pretrained(defaults.MODEL), cache

    @torch.inference_mode()
    def log_odds(self, model: Any, texts: Sequence[str]) -> list[float]:
        key = f"{model.dtype} {{}}".format
        new = [text for text in dict.fromkeys(texts) if key(text) not in self.cache]
        new.sort(key=lambda text: len(self.tokenizer.tokenize(text)))
        for start in range(0, len(new), 32):
            batch = new[start : start + 32]
            logits = model(**self.tokenizer(batch, padding=True, return_tensors="pt")).logits.float()
            self.cache.update(zip(map(key, batch), (logits[:, 1] - logits[:, 0]).tolist(), strict=True))
        return [self.cache[key(text)] for text in texts]

    def flipping(self, text: str, others: Sequence[str]) -> list[str]:
        """Returns those of the other texts that get another label than the text."""
        sign = 1 if self.log_odds(self.exact, [text])[0] > 0 else -1
        quick = zip(others, self.log_odds(self.quick, others), strict=True)
        near = [other for other, odds in quick if sign * odds < DOUBTFUL]
        return [t for t, odds in zip(near, self.log_odds(self.exact, near), strict=True) if sign * odds < 0]

    def fewest(self, text: str, most: int) -> int | None:
        """Returns the fewest deletions that flip the text, or None if that takes more than `most`."""
        places = list(words(text))
        for size in range(1, min(most, len(places) - 1) + 1):
            sets = combinations(range(len(places)), size)
            texts = [edited(text, places, dict.fromkeys(each, "")) for each in sets]
            if any(self.flipping(text, texts[i : i + BLOCK]) for i in range(0, len(texts), BLOCK)):
                return size
        return None

    def largest_rounding(self) -> float:
        """Returns the largest difference between the two precisions, on the texts that ran in both."""
        texts = [key.split(" ", 1)[1] for key in self.cache if key.startswith("torch.float32 ")]
        both = [(self.cache[f"torch.float32 {t}"], self.cache.get(f"torch.bfloat16 {t}")) for t in texts]
        return max(abs(exact - quick) for exact, quick in both if quick is not None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sst")
    parser.add_argument("--split", default="test")
    parser.add_argument("--sentences", type=int, default=130)
    parser.add_argument("--most-words", type=int, default=1000, help="punctuation marks count as words")
    parser.add_argument("--max-calls", type=int, default=100)
    parser.add_argument("--cache", default="flips-cache.db")
    parser.add_argument("--search-again", action="store_true")
    given = parser.parse_args()
    texts = [example.text for example in sst_sentences(given.sst, given.split)]
    texts = [t for t in random.Random(0).sample(texts, len(texts)) if len(list(words(t))) <= given.most_words]
    print(f"{len(texts):,} sentences of the {given.split} split are short enough.")
    classifier, rows = whyword.load(defaults.MODEL, device="cpu"), []
    with shelve.open(given.cache) as cache:
        oracle = Oracle(cache)
        for number, text in enumerate(texts[: given.sentences], 1):
            if (key := f"flip {given.max_calls} {text}") not in cache or given.search_again:
                cache[key] = whyword.flip(classifier, text, max_calls=given.max_calls).to_dict()
            flips = whyword.Flips.from_dict(cache[key])
            shown = [flip.text for flip in flips]
            assert oracle.flipping(text, shown) == shown, f"A flip of {text!r} is none."
            found = len(flips[0].edits) if flips else None
            # The flip that was found is confirmed, so only smaller sets have to be searched.
            shorter = oracle.fewest(text, min(MOST_DELETIONS, found - 1 if found else MOST_DELETIONS))
            assert not (shorter and flips and flips[0].shortest), f"The proof for {text!r} is wrong."
            rows.append((flips, found, shorter or found))
            print(f"{number}: {flips.search.words} words, found {found}, shorter {shorter}", flush=True)
            cache.sync()
        print(f"bfloat16 changed the log-odds by at most {oracle.largest_rounding():.2f}.")
    report(rows)


def report(rows: list[tuple[whyword.Flips, int | None, int | None]]) -> None:
    """Each row has the result, the size of its first flip, and the smallest size that is known."""
    within = [(found, fewest) for _, found, fewest in rows if fewest and fewest <= MOST_DELETIONS]
    hits = Counter(fewest for found, fewest in within if found == fewest)
    for size, count in sorted(Counter(fewest for _, fewest in within).items()):
        print(f"Shortest flip of {size}: found in {hits[size]} of {count}")
    low, high = binomtest(hits.total(), len(within)).proportion_ci(method="wilson")
    print(
        f"As short as exhaustive search: {hits.total()} of {len(within)}, {hits.total() / len(within):.1%} "
        f"(95% Wilson interval {low:.1%} to {high:.1%})"
    )
    flipped = [flips for flips, _, _ in rows if flips]
    proved = sum(flips[0].shortest for flips in flipped)
    print(f"Some flip in {len(flipped)} of {len(rows)}, proved to be the shortest in {proved}")
    print(f"Mean calls: {fmean(flips.search.calls for flips, _, _ in rows):.1f}")


if __name__ == "__main__":
    main()

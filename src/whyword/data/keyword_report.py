"""The keywords that reach a threshold, with the statistics of Bartička 2023, section 5.3.2."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from whyword.data.keyword_files import FORMAT
from whyword.data.pmi import Associations, Document
from whyword.data.stems import stems

_PERCENTILES = range(50, 100, 5)


@dataclass(frozen=True)
class KeywordReport:
    language: str
    min_pmi: float
    keywords: Mapping[str, Sequence[str]]
    candidates: int  # the pairs of a label and a stem before the threshold, which the percentiles describe
    percentiles: Mapping[int, float]
    left_out: Mapping[str, int]
    per_instance: Sequence[int]  # for each label of each text, how many of its keywords the text holds

    @classmethod
    def of(cls, found: Associations, min_pmi: float, texts: Iterable[Document] = ()) -> "KeywordReport":
        values = [bits for by_stem in found.pmi.values() for bits in by_stem.values()]
        percentiles = dict(zip(_PERCENTILES, np.percentile(values, _PERCENTILES).tolist(), strict=True))
        ranked = found.ranked(min_pmi)
        exact = {label: set(keywords) for label, keywords in ranked.items()}
        by_label = {label.lower(): keywords for label, keywords in exact.items()} | exact
        counts = []
        for labels, words in texts:
            present = set(stems(words, found.language))
            own = (by_label.get(label, by_label.get(label.lower())) for label in labels)
            counts += [len(present & keywords) for keywords in own if keywords is not None]
        return cls(found.language, min_pmi, ranked, len(values), percentiles, found.left_out, counts)

    @property
    def pairs(self) -> int:
        return sum(map(len, self.keywords.values()))

    @property
    def mean_per_label(self) -> float:
        return self.pairs / len(self.keywords)

    def to_dict(self) -> dict[str, Any]:
        counts = Counter(self.per_instance)
        instances = counts and {
            "count": len(self.per_instance),
            "mean_keywords": fmean(self.per_instance),
            "histogram": [counts[keywords] for keywords in range(max(counts) + 1)],
        }
        return {
            "format": FORMAT,
            "language": self.language,
            "min_pmi": self.min_pmi,
            "statistics": {
                "pairs": self.pairs,
                "mean_per_label": self.mean_per_label,
                "candidates": self.candidates,
                "percentiles": {str(rank): bits for rank, bits in self.percentiles.items()},
                "left_out": dict(self.left_out),
                "instances": instances or None,
            },
            "keywords": {label: list(words) for label, words in self.keywords.items()},
        }

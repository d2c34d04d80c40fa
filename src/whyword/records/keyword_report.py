"""The keywords that reach a threshold, with the statistics of Bartička 2023, section 5.3.2."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from whyword.defaults import FORMAT


@dataclass(frozen=True)
class KeywordReport:
    language: str
    min_pmi: float
    keywords: Mapping[str, Sequence[str]]
    candidates: int  # the pairs of a label and a stem before the threshold, which the percentiles describe
    percentiles: Mapping[int, float]
    left_out: Mapping[str, int]
    per_instance: Sequence[int]  # for each label of each text, how many of its keywords the text holds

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

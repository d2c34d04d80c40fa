"""The keywords that reach a threshold, with the statistics of Bartička 2023, section 5.3.2."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, Any, Self

from whyword.defaults import FORMAT
from whyword.errors import InputError
from whyword.records.record import Record, content_of
from whyword.records.schemas import Constraint, Count, Number, checked

_MOST_INSTANCES = 10**8  # a report holds a count for each, so a wrong number could fill the memory


@dataclass
class _Instances:
    histogram: list[Count]


@dataclass
class _Statistics:
    candidates: Count
    percentiles: dict[int, Number]
    left_out: dict[str, Count]
    instances: _Instances | None


@dataclass(frozen=True)
class KeywordReport(Record):
    kind = "keywords"

    language: str
    min_pmi: Number
    keywords: Annotated[dict[str, list[str]], Constraint(min_length=1)]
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
            "kind": self.kind,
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

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        content = content_of(record, cls.kind)
        statistics = vars(checked(_Statistics, content.get("statistics", {})))
        histogram = instances.histogram if (instances := statistics.pop("instances")) else []
        if sum(histogram) > _MOST_INSTANCES:
            raise InputError(f"The histogram counts over {_MOST_INSTANCES:,} instances. Restore the file.")
        per_instance = [keywords for keywords, count in enumerate(histogram) for _ in range(count)]
        return checked(cls, content | statistics | {"per_instance": per_instance})

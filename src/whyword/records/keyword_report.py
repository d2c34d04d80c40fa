"""The keywords that reach a threshold, with the statistics of Bartička 2023, section 5.3.2."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from whyword.records.record import Record
from whyword.records.schemas import Constraint, Count, Number


@dataclass(frozen=True)
class Instances:
    """An instance is a text with one of its labels. `histogram[n]` counts those that hold n keywords."""

    count: Annotated[int, Constraint(ge=1)]
    mean_keywords: float
    histogram: Annotated[list[Annotated[Count, Constraint(le=10**8)]], Constraint(min_length=1)]


@dataclass(frozen=True)
class KeywordStatistics:
    pairs: Count
    mean_per_label: float
    candidates: Count  # the pairs of a label and a stem before the threshold, which the percentiles describe
    percentiles: dict[int, Number]
    left_out: Mapping[str, Count]
    instances: Instances | None


@dataclass(frozen=True)
class KeywordReport(Record):
    kind = "keywords"

    language: str
    min_pmi: Number
    statistics: KeywordStatistics
    keywords: Annotated[dict[str, list[str]], Constraint(min_length=1)]

"""What `whyword summarize` reports: the words and phrases that matter most for each label, across texts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from whyword.errors import InputError
from whyword.records.record import Record, plain_fields
from whyword.records.schemas import Count
from whyword.traits import CLASSIFICATION, TASKS, Traits


class Quote(NamedTuple):
    """One use of a word or a phrase, with the text around it."""

    score: float
    id: str
    before: str
    word: str
    after: str
    part: str = ""  # the name of the text that it is from, if there are several

    def to_dict(self) -> dict[str, Any]:
        return _without_defaults(self._asdict())


@dataclass(frozen=True)
class Word:
    """A word's mean score over the texts that contain it, with a 95% interval if there are two or more.

    `strength` is the mean, discounted for the width of the interval. Words are ranked by it.
    """

    word: str
    texts: int
    mean: float
    low: float | None
    high: float | None
    examples: list[Quote]
    strength: float

    @property
    def uncertain(self) -> bool:
        """Whether the interval spans zero or is missing, so that more texts might change the mean's sign."""
        return self.low is None or self.high is None or self.low <= 0 <= self.high

    def to_dict(self) -> dict[str, Any]:
        return plain_fields(self) | {"uncertain": self.uncertain}


@dataclass(frozen=True)
class ScoredPhrase(Word):
    """Adjacent words, whose score in a text is the sum of theirs. `apart` is what they score without it."""

    apart: float


@dataclass(frozen=True, kw_only=True)
class Section:
    """The strongest words and phrases of one model, method and target. All answers count as one target."""

    model: str
    method: str
    target: str
    signed: bool
    texts: int
    supporting: list[Word]
    opposing: list[Word]
    supporting_phrases: list[ScoredPhrase]
    opposing_phrases: list[ScoredPhrase]
    words: int  # the number of different words that have a score
    rare_words: int  # how many of those are left out, because too few texts contain them
    average_size: float  # the mean absolute score of a word
    task: str = CLASSIFICATION.name
    part: str = ""  # "context" or "question" for answers, whose texts have a section each

    @property
    def traits(self) -> Traits:
        return TASKS.get(self.task, CLASSIFICATION)

    def to_dict(self) -> dict[str, Any]:
        return _without_defaults(plain_fields(self))


@dataclass(frozen=True, repr=False)
class Summary(Record):
    """The result of `summarize`. It prints as tables in a terminal and in a notebook."""

    kind = "summary"

    sections: list[Section]
    failed: Count  # the number of error records, which are left out
    min_count: Count  # words and phrases in fewer texts are left out

    def __repr__(self) -> str:
        return str(self)

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        if "min_count" not in record:
            raise InputError("This summary has no ranks. Run whyword summarize on its explanations again.")
        return super().from_dict(record)


def _without_defaults(entry: dict[str, Any]) -> dict[str, Any]:
    """Leaves out the optional keys that a classifier of single texts does not need."""
    defaults = ("task", CLASSIFICATION.name), ("part", "")
    return {key: value for key, value in entry.items() if (key, value) not in defaults}

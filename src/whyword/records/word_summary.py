"""What `whyword summarize` reports: the words and phrases that matter most for each label, across texts."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from whyword.defaults import FORMAT, TASK
from whyword.records.display import Displayed


class Quote(NamedTuple):
    """One use of a word or a phrase, with the text around it."""

    score: float
    id: str
    before: str
    word: str
    after: str
    part: str = ""  # the name of the text that it is from, if there are two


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
        examples = [_without_defaults(quote._asdict()) for quote in self.examples]
        return _values(self) | {"examples": examples, "uncertain": self.uncertain}


@dataclass(frozen=True)
class Phrase(Word):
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
    supporting_phrases: list[Phrase]
    opposing_phrases: list[Phrase]
    words: int  # the number of different words that have a score
    rare_words: int  # how many of those are left out, because too few texts contain them
    average_size: float  # the mean absolute score of a word
    task: str = TASK
    part: str = ""  # "context" or "question" for answers, whose two texts have a section each

    def to_dict(self) -> dict[str, Any]:
        values = _without_defaults(_values(self))
        return {k: [each.to_dict() for each in v] if isinstance(v, list) else v for k, v in values.items()}


@dataclass(frozen=True, repr=False)
class Summary(Displayed):
    """The result of `summarize`. It prints as tables in a terminal and in a notebook."""

    sections: list[Section]
    failed: int  # the number of error records, which are left out
    min_count: int  # words and phrases in fewer texts are left out

    def __repr__(self) -> str:
        return str(self)

    def to_dict(self) -> dict[str, Any]:
        """Returns what `whyword summarize --format json` prints."""
        return {"format": FORMAT, **_values(self), "sections": [each.to_dict() for each in self.sections]}


def _values(record: Word | Section | Summary) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _without_defaults(entry: dict[str, Any]) -> dict[str, Any]:
    """Leaves out the optional keys that a classifier of single texts does not need."""
    return {key: value for key, value in entry.items() if (key, value) not in (("task", TASK), ("part", ""))}

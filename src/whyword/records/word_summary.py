"""What `whyword summarize` reports: the words that matter most for each label, across many texts."""

from dataclasses import dataclass
from typing import NamedTuple

from whyword.defaults import TASK


class Quote(NamedTuple):
    """One use of a word, with the text around it."""

    score: float
    id: str
    before: str
    word: str
    after: str
    part: str = ""  # the name of the text that it is from, if there are two


@dataclass(frozen=True)
class Word:
    """A word's mean score over the texts that contain it, with a 95% interval if there are two or more."""

    word: str
    texts: int
    mean: float
    low: float | None
    high: float | None
    examples: list[Quote]


@dataclass(frozen=True)
class Section:
    """The strongest words for one model, method and target label. All answers count as one label."""

    model: str
    method: str
    target: str
    signed: bool
    texts: int
    supporting: list[Word]
    opposing: list[Word]
    task: str = TASK
    part: str = ""  # "context" or "question" for answers, whose two texts have a section each


@dataclass(frozen=True)
class Summary:
    sections: list[Section]
    failed: int  # the number of error records, which are left out
    min_count: int  # words in fewer texts are left out

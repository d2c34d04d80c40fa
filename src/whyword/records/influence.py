"""The training rows behind one prediction, and their JSON record (format 1)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from whyword.records.explanation import Unit
from whyword.records.record import Record
from whyword.records.schemas import CLOSED, Number, Whole, invalid
from whyword.text.segments import Texts, texts_in

TOP = 10  # the default number of rows at each end of the ranking


@dataclass(frozen=True, kw_only=True)
class ScoredRow:
    """A training row. A positive score means that training on it raises the target.

    Attributes:
        label: Its label, as the model names it. Several are joined by ", ", and `labels` lists them.
        shared: The places in this row of the record's `words`, each with that word's score.
    """

    __pydantic_config__ = CLOSED

    id: str | Whole
    text: str
    text_pair: str | None
    label: str
    labels: tuple[str, ...]
    score: Number
    shared: tuple[Unit, ...]

    @property
    def texts(self) -> Texts:
        return texts_in(vars(self))


@dataclass(frozen=True, kw_only=True, repr=False)
class Influence(Record):
    """The result of `influence` for one text. If the text could not be used, `error` says why.

    Attributes:
        indexed: How many training rows were scored.
        words: The words of the text that weigh most in its explanation, in the text's order.
        rows: The training rows with the highest scores and those with the lowest, highest first.
        alike: The rows whose gradients point most nearly as the target's does. Their score is that cosine.
        extra: Keys that format 1 does not define, so that reading and writing a record loses nothing.
    """

    kind = "influence"

    id: str | Whole | None
    text: str
    text_pair: str | None
    model: str
    train_data: str
    indexed: Whole
    target: str = ""
    probabilities: Mapping[str, Number] = field(default_factory=dict)
    words: tuple[Unit, ...] = ()
    rows: tuple[ScoredRow, ...] = ()
    alike: tuple[ScoredRow, ...] = ()
    warnings: tuple[str, ...] = ()
    error: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def texts(self) -> Texts:
        return texts_in(vars(self))

    def __repr__(self) -> str:
        return f"<whyword.Influence of {self.text!r:.60}: {len(self.rows):,} of {self.indexed:,} rows>"

    def _check(self) -> None:
        if self.error is None and self.target not in self.probabilities:
            raise invalid(f"'probabilities' lacks the target {self.target!r:.60}. Restore it.")
        shared = [(row.texts, row.shared) for row in (*self.rows, *self.alike)]
        for texts, words in [(self.texts, self.words), *shared]:
            for word in words:
                is_inside = 0 <= word.segment < len(texts) and 0 <= word.start < word.end
                if not is_inside or texts[word.segment][word.start : word.end] != word.text or not word.score:
                    raise invalid(f"the word {word.text!r:.60} is out of place, or has no score. Correct it.")

"""Counts what a run skipped or warned about, so that each message is shown only once."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from whyword.data.example import Dataset


@dataclass
class Tally:
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    _counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    _first: dict[tuple[str, str], str] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Begins with what the reader of the data skipped or noted."""
        tally = cls(Counter(data.skipped), list(data.notes))
        for failure in data.failures:
            tally.warn("Skipped", failure)
        return tally

    def skip(self, reason: str, message: object = None) -> None:
        self.skipped[reason] += 1
        if message is not None:
            self.warn("Skipped", str(message))

    def warn(self, subject: str, message: str) -> None:
        """Counts a warning. Messages that differ only in numbers and quotations count as one."""
        key = subject, re.sub(r"\d[\d.,]*|'.*?'", "", message)
        self._counts[key] += 1
        self._first.setdefault(key, message)

    def warnings(self) -> list[str]:
        return self.notes + [
            f"{key[0]}, {'once' if count == 1 else f'{count:,} times, first'}: {self._first[key]}"
            for key, count in self._counts.items()
        ]

"""What a run left out or warned of, counted so that each thing is said once."""

import re
from collections import Counter
from dataclasses import dataclass, field

FAILURES = "unreadable_row", "unusable_text", "method_failed", "metric_failed"


@dataclass
class Tally:
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    _alike: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    def skip(self, reason: str, message: object = None) -> None:
        self.skipped[reason] += 1
        if message is not None:
            self.warn("Skipped", str(message))

    def warn(self, subject: str, message: str) -> None:
        """Messages that differ only in numbers and quotations count as one."""
        self._alike.setdefault((subject, re.sub(r"\d[\d.,]*|'.*?'", "", message)), []).append(message)

    def warnings(self) -> list[str]:
        return self.notes + [
            f"{subject}, {'once' if len(alike) == 1 else f'{len(alike):,} times, first'}: {alike[0]}"
            for (subject, _), alike in self._alike.items()
        ]

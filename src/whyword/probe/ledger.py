"""The record of what one explanation has cost, and of what it must warn about."""

from dataclasses import dataclass, field
from typing import Self


@dataclass
class Ledger:
    """A pass is one row through the model. A reused result counts too, so a cost is the method's alone."""

    forward: int = 0
    backward: int = 0
    seconds: float = 0.0  # spent in the model
    saved_seconds: float = 0.0  # what the reused results took when they were first computed
    warnings: dict[str, None] = field(default_factory=dict)  # a set that keeps its order

    def add(self, other: Self, reused: bool = False) -> None:
        self.forward += other.forward
        self.backward += other.backward
        self.seconds += 0.0 if reused else other.seconds
        self.saved_seconds += other.saved_seconds + (other.seconds if reused else 0.0)
        self.warnings |= other.warnings

    def share(self, fraction: float) -> "Ledger":
        """Returns that fraction of the passes and seconds, with all of the warnings."""
        passes = round(self.forward * fraction), round(self.backward * fraction)
        return Ledger(*passes, self.seconds * fraction, self.saved_seconds * fraction, self.warnings)

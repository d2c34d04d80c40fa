"""Counts the calls of one explanation, and keeps them within `max_calls`."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, field

from whyword.errors import InputError


class OutOfCallsError(InputError):
    """The next call would exceed max_calls."""


@dataclass
class Budget:
    """Counts rows. A row that was asked for before is free, since the server's replies are remembered."""

    most: int | None = None
    spent: int = 0
    _paid: set[int] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def pay_for(self, row: Hashable) -> None:
        with self._lock:
            if (key := hash(row)) in self._paid:
                return
            if self.most is not None and self.spent >= self.most:
                raise OutOfCallsError("The explanation needs more calls than max_calls allows. Raise it.")
            self._paid.add(key)
            self.spent += 1

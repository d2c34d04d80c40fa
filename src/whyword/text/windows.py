"""Cuts a sequence of tokens that is too long for a model into overlapping windows."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from whyword.errors import InputError

Positions = NDArray[np.int64]

_OVERLAP = 8  # neighbours share an eighth of a window
_MOST_WINDOWS = 10_000


def split_into_windows(segments: Sequence[int | None], limit: int) -> tuple[Positions, ...]:
    """Splits the tokens into windows and returns each window's token positions.

    Template tokens (segment None) are in every window. The shorter text of a pair stays whole if it takes at
    most half the room. Otherwise both are cut, and every pair of parts is a window.
    """
    owners = np.array([-1 if segment is None else segment for segment in segments])
    template = np.flatnonzero(owners < 0)
    short, long = sorted((np.flatnonzero(owners == segment) for segment in (0, 1)), key=len)
    if (room := limit - len(template)) < 2:
        raise InputError(f"The model reads only {limit} tokens, which leaves no room for windows. Truncate.")
    parts = _parts(short, room // 2)
    others = _parts(long, room - len(parts[0]))
    if (count := len(parts) * len(others)) > _MOST_WINDOWS:
        raise InputError(f"The text needs {count:,} windows, and the limit is {_MOST_WINDOWS:,}. Split it.")
    return tuple(np.sort(np.concatenate([template, *pair])) for pair in product(parts, others))


def _parts(positions: Positions, room: int) -> list[Positions]:
    """Cuts positions into the fewest evenly spaced parts of equal length that fit."""
    total, overlap = len(positions), room // _OVERLAP
    if total <= room:
        return [positions]
    count = -(-(total - overlap) // (room - overlap))
    length = -(-(total + (count - 1) * overlap) // count)
    starts = (index * (total - length) // (count - 1) for index in range(count))
    return [positions[start : start + length] for start in starts]

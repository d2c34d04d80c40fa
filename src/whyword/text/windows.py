"""Cuts a sequence of tokens that is too long for a model into overlapping windows."""

from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np
from numpy.typing import NDArray

from whyword.errors import InputError

Positions = NDArray[np.int64]

_OVERLAP = 8  # neighbours share an eighth of a window
_MOST_WINDOWS = 10_000


def split_into_windows(segments: Sequence[int | None], limit: int) -> tuple[Positions, ...]:
    """Splits the tokens into windows and returns each window's token positions.

    Template tokens (segment None) are in every window. From the shortest segment on, each stays whole if it
    takes at most an equal share of the room that is left. Every combination of their parts is a window.
    """
    owners = np.array([-1 if segment is None else segment for segment in segments])
    template = np.flatnonzero(owners < 0)
    texts = sorted((np.flatnonzero(owners == segment) for segment in np.unique(owners[owners >= 0])), key=len)
    if (room := limit - len(template)) < max(2, len(texts)):
        raise InputError(f"The model reads only {limit} tokens, which leaves no room for windows. Truncate.")
    parts: list[list[Positions]] = []
    for positions in texts:
        parts.append(_parts(positions, room // (len(texts) - len(parts))))
        room -= len(parts[-1][0])
    if (count := prod(map(len, parts))) > _MOST_WINDOWS:
        raise InputError(f"The text needs {count:,} windows, and the limit is {_MOST_WINDOWS:,}. Split it.")
    return tuple(np.sort(np.concatenate([template, *window])) for window in product(*parts))


def _parts(positions: Positions, room: int) -> list[Positions]:
    """Cuts positions into the fewest evenly spaced parts of equal length that fit."""
    total, overlap = len(positions), room // _OVERLAP
    if total <= room:
        return [positions]
    count = -(-(total - overlap) // (room - overlap))
    length = -(-(total + (count - 1) * overlap) // count)
    starts = (index * (total - length) // (count - 1) for index in range(count))
    return [positions[start : start + length] for start in starts]

"""Cuts work into blocks, each of which is computed together and kept together.

Rounding depends on which rows share a batch. So the blocks follow from the items and the settings, and never
from a clock, and a resumed run gets the numbers of an unbroken one to the last bit.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_LEAST_CHARACTERS = 64  # that an input counts as, since even an empty one takes some work


def cut(
    items: Iterable[T],
    size_of: Callable[[T], int],
    enough: int,
    ends_early: Callable[[list[T], T, int], bool] = lambda block, item, earlier: False,
) -> Iterator[list[T]]:
    """Yields the blocks lazily. Each ends once the sizes of its items add up to `enough`.

    `ends_early` gets the block so far, the next item, and the number of items in all earlier blocks.
    """
    block: list[T] = []
    size = earlier = 0
    for item in items:
        if block and (size >= enough or ends_early(block, item, earlier)):
            yield block
            block, size, earlier = [], 0, earlier + len(block)
        block.append(item)
        size += size_of(item)
    if block:
        yield block


def characters(texts: Iterable[str]) -> int:
    """Returns the size of one input."""
    return max(sum(map(len, texts)), _LEAST_CHARACTERS)

"""Finds the groups of rows in which some event, such as an error, is more frequent than chance explains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from whyword.diagnosis.copies import Copies
from whyword.diagnosis.statistics import Flags, Indices, excess_p_values
from whyword.records.audit_parts import Tried

LEAST_ROWS = 10
_LEAST_RATIO = 1.2  # of a group's rate to that of the other rows. Much data would prove any difference
_MOST_GROUPS = 20
_MOST_EXAMINED = 500


class Excess(NamedTuple):
    """A group in which the event is too frequent."""

    number: int
    rows: Indices  # those that count
    p_value: float


def search(
    members: sparse.csr_array,
    event: Flags,
    counts: Flags,
    copies: Copies,
    level: float,
    causes: Sequence[int] | None = None,
) -> tuple[list[Excess], Tried]:
    """Tests each group against the other rows, so that any false finding has a chance of at most `level`.

    Args:
        members: (groups, rows), with a 1 for each row of a group.
        event: (rows,), True where the event happened.
        counts: (rows,), True for the rows that take part.
        copies: The rows that count once. They must agree in `event` and in `counts`.
        causes: For groups that overlap, as phrases do, those that are proved to act on the model. A group is
            then left out if it no longer passes without the rows of stronger ones. Causes count as the
            strongest, so that a shortcut is named, and not a word in it that has a few more rows.
    """
    by_row, row_counts = members, counts
    members, counts = copies.merged(members), counts[copies.first]
    event, total = event[copies.first] & counts, int(counts.sum())
    sizes, hits = (np.asarray(members @ flags.astype(float)).astype(int) for flags in (counts, event))
    tested = (sizes >= LEAST_ROWS) & (sizes <= total - LEAST_ROWS)
    threshold = level / max(1, int(tested.sum()))  # Bonferroni's correction
    stands_out = hits * (total - sizes) >= _LEAST_RATIO * sizes * (event.sum() - hits)
    numbers = np.flatnonzero(tested & stands_out & (hits > 0))
    p_values = excess_p_values(hits[numbers], sizes[numbers], int(event.sum()), total)
    order = np.lexsort((-hits[numbers], p_values))[: (p_values <= threshold).sum()]
    order = order[np.argsort(~np.isin(numbers[order], causes or ()), kind="stable")]
    groups: list[Excess] = []
    free = counts.copy()
    for place in order[:_MOST_EXAMINED]:
        sets, rows = (each[[numbers[place]]].indices for each in (members, by_row))
        new = event[sets[free[sets]]]
        if causes is None or excess_p_values(new.sum(), len(new), event[free].sum(), free.sum()) <= threshold:
            groups.append(Excess(int(numbers[place]), rows[row_counts[rows]], float(p_values[place])))
            free[sets] = False
        if len(groups) == _MOST_GROUPS:
            break
    tried = Tried(tested=int(tested.sum()), passed=len(order))
    return sorted(groups, key=lambda group: group.p_value), tried

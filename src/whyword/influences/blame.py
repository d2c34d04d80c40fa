"""Links a model's errors to the training rows that taught them, and ranks the training rows as suspects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from whyword.data.example import Example
from whyword.influences.conflicts import conflicts
from whyword.influences.gradients import Flags, misfits
from whyword.influences.index import Index
from whyword.model.network.borrowing import plain_torch

MOST_ROWS = 2000  # of the audited ones, drawn at random, whose gradients are computed beside the linked ones
TEACHERS = 10  # an error counts against this many training rows, those whose gradients are most like its own
_LISTED_SHARE = 0.1


class Suspect(NamedTuple):
    """A training row, by its position.

    Attributes:
        harm: How strongly the other rows, audited ones included, speak against its label.
        errors: For how many of the examined errors it is among the `TEACHERS` strongest teachers.
        suggested: The labels that the model would give it, if not its own.
    """

    row: int
    harm: float
    errors: int
    suggested: list[int]


class Blame(NamedTuple):
    """`taught` has, for each linked error, the positions and cosines of the rows most like it.

    `suspects` has every indexed row, the most harmful first. The first `listed` are worth a review.
    """

    taught: dict[int, list[tuple[int, float]]]
    suspects: list[Suspect]
    listed: int


def blame(
    index: Index,
    examples: Sequence[Example],
    truth: Flags,
    predicted: Flags,
    linked: Sequence[int] = (),
    top: int = 5,
) -> Blame:
    """`examples` are labelled rows that the model was not trained on. `linked` are positions of errors."""
    sample = np.random.default_rng(0).permutation(len(examples))[:MOST_ROWS]
    chosen = np.union1d(sample, linked).astype(np.int64)
    with plain_torch():
        audited = index.sketcher.rows([examples[row] for row in chosen], truth[chosen], "Tracing the errors")
        positions, training = chosen[audited.positions], index.rows.positions.tolist()
        is_wrong = torch.tensor((truth != predicted).any(axis=1)[positions])
        sizes, taught, counts = list(map(len, audited.blocks)), {}, np.zeros(len(training), dtype=int)
        for block, wrong, rows in zip(
            audited.blocks, is_wrong.split(sizes), torch.tensor(positions).split(sizes), strict=True
        ):
            # A row teaches an error by lowering the margin of the true label.
            best = (-index.compare(block[wrong]).cosines).topk(min(max(top, TEACHERS), len(training)))
            np.add.at(counts, best.indices[:, :TEACHERS][best.values[:, :TEACHERS] > 0].numpy(), 1)
            for row, places, scores in zip(
                *(each.tolist() for each in (rows[wrong], best.indices, best.values)), strict=True
            ):
                taught[row] = [(training[at], s) for at, s in zip(places, scores, strict=True) if s > 0][:top]
        texts = [index.examples[row].texts for row in training] + [examples[row].texts for row in positions]
        harms, suggested = conflicts(index.rows, audited, texts), _other_labels(index)
    suspects = [
        Suspect(training[at], float(harms[at]), int(counts[at]), np.flatnonzero(suggested[at]).tolist())
        for at in np.argsort(-harms, kind="stable")
    ]
    listed = int(np.ceil(_LISTED_SHARE * len(suspects)))
    return Blame({int(row): taught.get(int(row), []) for row in linked}, suspects, listed)


def _other_labels(index: Index) -> Flags:
    """Returns each row's likeliest other label. Of independent labels, the most doubtful one is reversed."""
    head, truth, logits = index.sketcher.gradients.head, index.rows.truth, index.rows.logits
    one_of = np.eye(truth.shape[1], dtype=bool)
    if head.kind == "softmax":
        return np.asarray(one_of[np.where(truth, -np.inf, logits.numpy()).argmax(axis=1)])
    return np.asarray(truth ^ one_of[misfits(head, truth, logits).argmax(dim=1).numpy()])

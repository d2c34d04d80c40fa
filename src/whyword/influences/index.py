"""The index of a model's training rows, which scores all of them for any output of the model.

Let g_i be row i's gradient of its margin, and p_i the probability of its label. For an output whose gradient
is g, the row's score is g' H^-1 g_i (1 - p_i), as in TRAK (Park et al. 2023). H is the sum of
p_i (1 - p_i) g_i g_i', which is the Gauss-Newton matrix of the training loss, plus a damping.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.influences.gradients import Flags, Gradients, misfits
from whyword.influences.sketched_rows import SketchedRows, Sketcher
from whyword.influences.whitening import Whitening
from whyword.model.classifier import Classifier
from whyword.model.network.borrowing import plain_torch
from whyword.model.tokens import Long
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.runner import Runner

DAMPING = 30  # times the mean over the rows of p_i (1 - p_i) g_i' g_i


class Compared(NamedTuple):
    """Each is (queries, rows). `cosines` are those between the gradients, with H^-1 as the inner product.

    A lesson that many rows teach, such as a shortcut, gives each of them a low score, because the others
    would teach it too. Their cosines are high.
    """

    scores: Tensor
    cosines: Tensor


@dataclass(frozen=True)
class Index:
    """Scores follow the order of `rows`, which holds those of the `examples` that could be used."""

    sketcher: Sketcher
    examples: Sequence[Example]
    rows: SketchedRows
    _misfit: Tensor  # (rows,), 1 - p_i
    _whitening: Whitening
    _lengths: Tensor  # (rows,), the square root of g_i' H^-1 g_i

    @classmethod
    def of(
        cls,
        classifier: Classifier,
        examples: Sequence[Example],
        truth: Flags,
        long: Long = None,
        runner: Runner | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> Self:
        """Opens the index that is kept for these weights and rows, and computes whatever it lacks.

        `truth` is (examples, labels), True at each of an example's labels. A runner with a cluster needs the
        `checkpoint` by which its workers load the model.

        Raises:
            InputError: The model has no gradients, or no row can be used.
        """
        with plain_torch():
            sketcher = Sketcher(Gradients(classifier, long), runner, checkpoint)
            rows = sketcher.rows(examples, truth, "Indexing the training rows")
            if not len(rows.positions):
                raise InputError(f"No training row can be used. {' '.join(rows.warnings[:1])}".strip())
            by_decision = misfits(sketcher.gradients.head, rows.truth, rows.logits)
            if (kept := rows.store.read(name := f"inverse-{DAMPING}")) is None:
                curvatures = (by_decision * (1 - by_decision)).sum(dim=1).clamp(min=1e-100)
                norms = torch.cat([block.double().square().sum(dim=1) for block in rows.blocks])
                damping = DAMPING * float((curvatures * norms).mean()) or 1.0
                whitening = Whitening.of(rows.blocks, curvatures, damping)
                lengths = torch.cat([whitening.squares(block) for block in rows.blocks]).clamp(min=0).sqrt()
                kept = rows.store.keep(name, (*whitening, lengths))
            return cls(sketcher, examples, rows, by_decision.sum(dim=1), Whitening(*kept[:2]), kept[2])

    @property
    def warnings(self) -> list[str]:
        """Sentences about the training rows that were left out or truncated."""
        return self.rows.warnings

    def compare(self, sketches: Tensor) -> Compared:
        """Compares every row with the gradients (queries, sketch)."""
        with plain_torch():
            products = self._whitening.products(sketches, self.rows.blocks)
            lengths = self._whitening.squares(sketches.float()).clamp(min=0).sqrt()[:, None] * self._lengths
            return Compared(products * self._misfit, (products / lengths).nan_to_num(0, 0, 0))

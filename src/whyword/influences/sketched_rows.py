"""Sketches labelled rows in blocks, here or on a cluster, and keeps each block so that it runs only once."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, TypedDict

import numpy as np
import torch
from torch import Tensor

from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.influences.gradients import Flags, Gradients, margin
from whyword.influences.sketches import SIDE
from whyword.influences.store import Store
from whyword.model.classifier import Classifier
from whyword.model.requests import Indices
from whyword.model.tokens import Long
from whyword.runs.blocks import characters, cut
from whyword.runs.checkpoint import Checkpoint
from whyword.runs.fingerprints import fingerprint
from whyword.runs.runner import Runner
from whyword.text.segments import Texts

_VERSION = 1  # of the stored blocks. Another one makes them anew
_CHARACTERS_IN_A_BLOCK = 32_000  # a stopped run loses at most one block

_Row = tuple[Texts, list[bool]]  # with a flag for each label


class _Block(TypedDict):
    """The rows that the model could read, by their positions in the block, and what it said about any."""

    rows: list[int]
    sketches: Tensor
    logits: Tensor
    messages: list[tuple[int, str, str]]  # a position, what became of the row, and why


class SketchedRows(NamedTuple):
    """The gradients of the margins of those rows that have a usable label, and that the model can read.

    Attributes:
        positions: Each row's position among the given examples. The other arrays follow this order.
        truth: (rows, labels), True at each of a row's labels.
        blocks: The sketches, as several tensors (rows, sketch) that are mapped from the disk.
        warnings: Sentences about the rows that were left out or truncated.
    """

    positions: Indices
    truth: Flags
    logits: Tensor
    blocks: Sequence[Tensor]
    warnings: list[str]
    store: Store


class Sketcher:
    """A runner with a cluster needs the `checkpoint` by which its workers load the model."""

    def __init__(self, gradients: Gradients, runner: Runner | None, checkpoint: Checkpoint | None) -> None:
        self.gradients, self._runner, classifier = gradients, runner or Runner(), gradients.classifier
        self._digest = (checkpoint and checkpoint.digest) or classifier.digest()
        self._job = partial(_sketch_block, classifier, gradients.long)
        if checkpoint and not self._runner.is_inline:
            self._job = partial(checkpoint.call, _sketch_block, gradients.long)

    def rows(self, examples: Sequence[Example], truth: Flags, stage: str) -> SketchedRows:
        """Reads what is kept for these weights and rows, and computes whatever is missing."""
        tally, labels = Tally(), len(self.gradients.head.labels)
        usable = _with_usable_labels(examples, truth, self.gradients.head.kind == "softmax", tally)
        blocks = list(cut(usable, lambda row: characters(examples[row].texts), _CHARACTERS_IN_A_BLOCK))
        contents = [[(examples[row].texts, truth[row].tolist()) for row in block] for block in blocks]
        store = Store(fingerprint([_VERSION, SIDE, self._digest, self.gradients.long, contents]))
        parts, kept = self._blocks(store, contents, stage), []
        for block, part in zip(blocks, parts, strict=True):
            kept += [block[position] for position in part["rows"]]
            for position, outcome, message in part["messages"]:
                tally.warn(outcome, f"Row {examples[block[position]].id!r}: {message}")
        logits = torch.cat([torch.empty(0, labels), *(part["logits"] for part in parts)])
        positions, sketches = np.array(kept, dtype=np.int64), [part["sketches"] for part in parts]
        return SketchedRows(positions, truth[positions], logits, sketches, tally.warnings(), store)

    def _blocks(self, store: Store, blocks: Sequence[Sequence[_Row]], stage: str) -> list[_Block]:
        parts = [store.read(str(number)) for number in range(len(blocks))]
        if left := [number for number, part in enumerate(parts) if part is None]:
            finished = self._runner.run(
                (partial(self._job, blocks[number]) for number in left),
                lambda: sum(len(block) for block, part in zip(blocks, parts, strict=True) if part),
                sum(map(len, blocks)),
                stage,
            )
            for part, number in zip(finished, left, strict=True):
                parts[number] = store.keep(str(number), part)
        return parts


def _with_usable_labels(
    examples: Sequence[Example], truth: Flags, is_exclusive: bool, tally: Tally
) -> list[int]:
    """An empty cell in a multi-label model's single column of labels says that no label applies."""
    has_columns = any(len(example.label_columns) > 1 for example in examples)
    is_known = np.array([example.is_labelled or not has_columns for example in examples], dtype=bool)
    usable = truth.sum(axis=1) == 1 if is_exclusive else is_known
    if not usable.all():
        lack = "exactly one label" if is_exclusive else "their labels"
        tally.notes.append(f"Rows left out of the index for lack of {lack}: {(~usable).sum():,}.")
    rows: list[int] = np.flatnonzero(usable).tolist()
    return rows


def _sketch_block(classifier: Classifier, long: Long, rows: Sequence[_Row]) -> _Block:
    gradients, found, messages = Gradients(classifier, long), {}, []
    wanted = ((Example.of(texts), margin(gradients.head, np.array(truth))) for texts, truth in rows)
    for position, result in enumerate(gradients.of(wanted)):
        if isinstance(result, InputError):
            messages.append((position, "Left out of the index", str(result)))
        else:
            found[position] = result
            messages += [(position, "The model warned", warning) for warning in result.warnings]
    sketches, logits = torch.empty(0, SIDE**2), torch.empty(0, len(gradients.head.labels))
    return {
        "rows": list(found),
        "sketches": torch.cat([sketches, *(each.sketch[None] for each in found.values())]).float(),
        "logits": torch.cat([logits, *(each.logits[None] for each in found.values())]).double(),
        "messages": messages,
    }

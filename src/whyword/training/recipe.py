"""The settings and the data of a fine-tuning, checked before it starts."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from whyword.data import shortcuts
from whyword.data.example import Example
from whyword.errors import InputError, require_at_least
from whyword.runs.fingerprints import fingerprint
from whyword.text.segments import padded
from whyword.training.datasets import NAME_THE_LABELS, has_several_or_no_labels

Progress = Callable[[float, int], None]  # steps done, steps in all


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Each field is a flag of `whyword train`, and a key of a study's model."""

    epochs: int = 3
    learning_rate: float = 5e-5
    batch_size: int = 16
    warmup: int | float = 0.0  # the share of the steps; a study's 0 stays whole, as its digest has it
    max_tokens: int | None = None
    layers: int | None = None
    freeze_embeddings: bool = False
    multi_label: bool = False
    folds: int | None = None
    shortcut: str | None = None
    mixed_precision: bool = False

    def __post_init__(self) -> None:
        require_at_least(1, epochs=self.epochs, batch_size=self.batch_size, layers=self.layers)
        require_at_least(8, max_tokens=self.max_tokens)
        require_at_least(2, folds=self.folds)
        if not 0 < self.learning_rate < 1 or not 0 <= self.warmup < 1:
            raise InputError("learning_rate and warmup must lie between 0 and 1. Correct them.")
        shortcuts.check(self.shortcut)


@dataclass(frozen=True)
class TrainingJob:
    """One model to train: where it starts, how it is trained and on what."""

    base: str  # a hub name or a folder
    recipe: Recipe
    seed: int
    train: Sequence[Example]
    dev: Sequence[Example]
    test: Sequence[Example] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed of a training must be from 0 to {2**32 - 1}, not {self.seed}.")
        if len(self.labels) < 2:
            raise InputError(
                f"The training data has the labels {self.labels}, and needs two or more. {NAME_THE_LABELS}"
            )
        for example in [*self.train, *self.dev, *self.test]:
            if not example.labels and not self.multi_label:
                raise InputError(f"The example {example.id!r} has no label. Give it one, or remove it.")
        if not self.dev or (self.recipe.folds or 0) > len({e.texts for e in self.train}):
            raise InputError("There are too few examples to hold some out. Give more.")
        absent = sorted(set(self.labels) - {label for e in self.train for label in e.labels})
        if absent and not self.multi_label:
            raise InputError(f"No training example has the labels {absent!r:.100}. Check their spelling.")

    @property
    def labels(self) -> list[str]:
        """The labels that some example has, and any other that has a 0/1 column of its own."""
        examples = [*self.train, *self.dev, *self.test]
        named = (e.label_columns if len(e.label_columns) > 1 else e.labels for e in examples)
        return sorted({label for labels in named for label in labels})

    @property
    def multi_label(self) -> bool:
        return self.recipe.multi_label or has_several_or_no_labels([*self.train, *self.dev, *self.test])

    def described(self) -> dict[str, Any]:
        """Returns everything that decides the weights and the scores."""
        parts = [[(*padded(e.texts), e.labels) for e in part] for part in (self.train, self.dev, self.test)]
        # A stored training is known by its recipe, and those from before `mixed_precision` lack that key.
        recipe = {k: v for k, v in asdict(self.recipe).items() if v or k != "mixed_precision"}
        described = {
            "model": _identity(self.base),
            "recipe": recipe,
            "seed": self.seed,
            "data": fingerprint(parts),
        }
        # Folds that were drawn by row had copies of their texts trained on, so their scores are not reused.
        has_copies = len({e.texts for e in self.train}) < len(self.train)
        return described | ({"division into folds": "by text"} if self.recipe.folds and has_copies else {})


def _identity(base: str) -> str:
    """Identifies a folder by the digest of its files, so that it may move, and a hub model by its name."""
    if not Path(base).is_dir():
        return base
    files = {}
    for path in filter(Path.is_file, Path(base).iterdir()):
        with path.open("rb") as file:
            files[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return fingerprint(files)

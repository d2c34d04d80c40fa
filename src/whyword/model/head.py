"""What a model's logits mean: its labels, its probabilities and the number that is explained."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from whyword.data.spellings import label_key
from whyword.errors import InputError, listed, unknown
from whyword.records.probabilities import are_exclusive

Output = Literal["log_odds", "logit", "probability"]
Objective = Callable[[Tensor], Tensor]  # logits (..., rows, labels) -> (..., rows)
# The one logit of an "answer" is its log-probability. A function's probabilities are "given", and its logits
# are their log-odds.
Kind = Literal["softmax", "sigmoid", "regression", "answer", "given"]

_STANDS_FOR_ZERO = 1e-12  # a function's probability of zero has no finite logarithm


@dataclass(frozen=True)
class Head:
    labels: tuple[str, ...]
    kind: Kind
    tokens: int = 1  # of an answer
    against: int | None = None  # a label that the explained one is contrasted with
    exclusive: bool | None = None  # whether a function gives exactly one label, if the user has said

    @classmethod
    def of(cls, config: Any, classes: tuple[str, ...] | None = None, problem_type: str | None = None) -> Self:
        """Reads a config as the text-classification pipeline of transformers does, or with other labels."""
        numbered = enumerate(classes) if classes else config.id2label.items()
        names = {int(index): str(label) for index, label in numbered}
        labels = tuple(names[index] for index in sorted(names))
        if sorted(names) != list(range(len(names))) or len(set(labels)) < len(labels):
            raise InputError(
                f"The config's id2label must give each output a name of its own, counting from 0, but it is "
                f"{names!r:.200}. Correct it."
            )
        if (problem_type := problem_type or config.problem_type) == "regression":
            return cls(labels, "regression")
        independent = problem_type == "multi_label_classification" or len(labels) == 1
        return cls(labels, "sigmoid" if independent else "softmax")

    def index(self, label: str | int) -> int:
        """Returns the position of a label given by name or by number. A name wins over a number.

        A name may have another letter case, if only one label fits it then.
        """
        if label in self.labels:
            return self.labels.index(label)
        if isinstance(label, str):
            alike = [index for index, name in enumerate(self.labels) if label_key(name) == label_key(label)]
            if len(alike) == 1:
                return alike[0]
        numbers = [str(index) for index in range(len(self.labels))]
        if isinstance(label, str | Integral) and str(label) in numbers:
            return int(label)
        raise unknown("label", label, self.labels)

    @property
    def decides(self) -> bool:
        """Whether the model chooses among labels, and does not just give scores."""
        return self.kind != "regression" and len(self.labels) > 1

    @property
    def may_be_multi_label(self) -> bool:
        return self.decides and self.kind in ("sigmoid", "given")

    def is_exclusive(self, logits: Tensor) -> bool:
        """Returns whether exactly one label holds, given the logits of one text or of many."""
        if self.kind != "given" or not self.decides:
            return self.kind == "softmax"
        return are_exclusive(logits.sigmoid().numpy()) if self.exclusive is None else self.exclusive

    def is_multi_label(self, logits: Tensor) -> bool:
        """Returns whether the model decides each of its labels by itself."""
        return self.may_be_multi_label and not self.is_exclusive(logits)

    def predicted(self, logits: Tensor) -> list[int]:
        """Returns the likeliest label. For a multi-label model, all that reach one half, likeliest first."""
        order: list[int] = logits.argsort(descending=True, stable=True).tolist()
        return [i for i in order if logits[i] >= 0] if self.is_multi_label(logits) else order[:1]

    def probabilities(self, logits: Tensor) -> Tensor:
        if self.kind == "regression":
            return logits
        if self.kind == "answer":
            return logits.exp()
        return logits.softmax(dim=-1) if self.kind == "softmax" else logits.sigmoid()

    def log_probabilities(self, logits: Tensor) -> Tensor:
        """Returns the logarithms of the probabilities, without their underflow."""
        if self.kind == "answer":
            return logits
        return logits.log_softmax(dim=-1) if self.kind == "softmax" else -torch.logaddexp(-logits, 0 * logits)

    def raw_score(self, logits: Tensor) -> float | None:
        """Returns the model's only output, if its probability is a function of it: a reranker's score."""
        return float(logits[0]) if len(self.labels) == 1 and self.kind in ("sigmoid", "answer") else None

    def objective(self, output: Output, target: int | None) -> Objective:
        """Returns the function from logits to the explained number. No target means the likeliest label."""
        if output == "probability" and self.kind == "regression":
            raise InputError("A regression model has no probability. Use output=logit.")

        def objective(logits: Tensor) -> Tensor:
            likeliest = logits.argmax(dim=-1, keepdim=True)
            index = likeliest if target is None else torch.full_like(likeliest, target)
            values = self.probabilities(logits) if output == "probability" else logits
            if self.against is not None and self.kind == "given" and output == "log_odds":
                values = torch.nn.functional.logsigmoid(logits)  # so that the contrast is log(p / q)
            explained = values.gather(-1, index)[..., 0]
            if self.against is not None:
                return explained - values[..., self.against]
            if output == "log_odds" and self.kind == "softmax":
                return explained - logits.scatter(-1, index, -torch.inf).logsumexp(dim=-1)
            return explained

        return objective


def in_own_order(classes: Sequence[str], stored: Sequence[str]) -> tuple[str, ...]:
    """Returns the user's names for a model's outputs. A name that the model has itself keeps its output."""
    keys, own_keys = ([label_key(str(name)) for name in names] for names in (classes, stored))
    if len(keys) != len(own_keys) or tuple(classes) == tuple(stored):
        return tuple(classes)
    if sorted(keys) == sorted(own_keys) and len(set(keys)) == len(keys):
        return tuple(classes[keys.index(key)] for key in own_keys)
    for name, key, own_key in zip(classes, keys, own_keys, strict=True):
        if key != own_key and key in own_keys:
            raise InputError(
                f"The model's own labels are in the order {listed(map(str, stored))}, so {name!r} would name "
                "another label's output. Give the classes in that order."
            )
    return tuple(classes)


def log_odds_of(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns the logits of the "given" kind for rows of probabilities. Those of 0 and 1 are infinite."""
    clipped = probabilities.clip(0, 1)
    # Where a row adds up to 1, the other labels' sum keeps the digits that 1 - p has lost to rounding.
    adds_up = (np.abs(clipped.sum(axis=1, keepdims=True) - 1) < 1e-6) & (clipped.shape[1] > 1)
    is_likeliest = np.arange(clipped.shape[1]) == clipped.argmax(axis=1)[:, None]
    others = np.where(
        adds_up & is_likeliest, (clipped * ~is_likeliest).sum(axis=1, keepdims=True), 1 - clipped
    )
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(clipped) - np.log(others))


def bounded(log_odds: Tensor) -> Tensor:
    """Replaces infinite log-odds by those of a tiny probability, further out than all the finite ones."""
    finite = log_odds.nan_to_num(posinf=0, neginf=0).abs()
    bound = max(-math.log(_STANDS_FOR_ZERO), float(finite.max()) + 1 if finite.numel() else 0)
    return log_odds.clamp(-bound, bound)

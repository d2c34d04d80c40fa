"""What a model's logits mean: its labels, its probabilities and the number that is explained."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, Self

import torch
from torch import Tensor

from whyword.data.spellings import label_key
from whyword.errors import InputError, unknown

Output = Literal["log_odds", "logit", "probability"]
Objective = Callable[[Tensor], Tensor]  # logits (..., rows, labels) -> (..., rows)


@dataclass(frozen=True)
class Head:
    labels: tuple[str, ...]
    kind: Literal["softmax", "sigmoid", "regression"]

    @classmethod
    def of(cls, config: Any) -> Self:
        """Reads a config as the text-classification pipeline of transformers does."""
        names = {int(index): str(label) for index, label in config.id2label.items()}
        labels = tuple(names[index] for index in sorted(names))
        if sorted(names) != list(range(len(names))) or len(set(labels)) < len(labels):
            raise InputError(
                f"The config's id2label must give each output a name of its own, counting from 0, but it is "
                f"{names!r:.200}. Correct it."
            )
        if config.problem_type == "regression":
            return cls(labels, "regression")
        independent = config.problem_type == "multi_label_classification" or len(labels) == 1
        return cls(labels, "sigmoid" if independent else "softmax")

    def index(self, label: str | int) -> int:
        """Returns the position of a label given by name or by number. A name wins over a number.

        A name may have another letter case, if only one label fits it then.
        """
        if label in self.labels:
            return self.labels.index(label)
        if isinstance(label, str):
            alike = [index for index, own in enumerate(self.labels) if label_key(own) == label_key(label)]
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

    def predicted(self, logits: Tensor) -> list[int]:
        """Returns the likeliest label. For a multi-label model, all that reach one half, likeliest first."""
        order: list[int] = logits.argsort(descending=True, stable=True).tolist()
        return [i for i in order if logits[i] >= 0] if self.decides and self.kind == "sigmoid" else order[:1]

    def probabilities(self, logits: Tensor) -> Tensor:
        if self.kind == "regression":
            return logits
        return logits.softmax(dim=-1) if self.kind == "softmax" else logits.sigmoid()

    def objective(self, output: Output, target: int | None) -> Objective:
        """Returns the function from logits to the explained number. No target means the likeliest label."""
        if output == "probability" and self.kind == "regression":
            raise InputError("A regression model has no probability. Use output=logit.")

        def objective(logits: Tensor) -> Tensor:
            likeliest = logits.argmax(dim=-1, keepdim=True)
            index = likeliest if target is None else torch.full_like(likeliest, target)
            values = self.probabilities(logits) if output == "probability" else logits
            own = values.gather(-1, index)[..., 0]
            if output == "log_odds" and self.kind == "softmax":
                return own - logits.scatter(-1, index, -torch.inf).logsumexp(dim=-1)
            return own

        return objective

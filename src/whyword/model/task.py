"""The contract between one kind of model and the rest of whyword."""

from typing import Any, ClassVar, Literal

from torch import Tensor

from whyword.data.example import Example
from whyword.model.encoding import Encoded, Encoder, Long
from whyword.model.head import Head
from whyword.text.units import UnitKind

# What a method may need of a model: its outputs, their gradients at the embeddings, its attention maps.
Capability = Literal["values", "gradients", "attention"]


class Task:
    """Turns an example into rows of tokens, and each row into numbers. Nothing above it knows the task.

    Attributes:
        auto_class: The name of the transformers class that loads a checkpoint for this task.
        class_endings: How the class names of this task's models end.
        model_kind: What messages call such a model.
        offers: What methods may ask of the model.
        head: The labels of every example, or None if they differ from one example to the next.
    """

    auto_class: ClassVar[str]
    class_endings: ClassVar[tuple[str, ...]]
    model_kind: ClassVar[str]
    offers: frozenset[Capability] = frozenset({"values", "gradients", "attention"})
    head: Head | None = None

    def __init__(self, model: Any, encoder: Encoder) -> None:
        self.model, self.encoder = model, encoder

    @classmethod
    def check_config(cls, config: Any) -> None:
        """Raises InputError if the task cannot serve a model with this config. No weight is read yet."""

    def encode(self, example: Example, unit: UnitKind, long: Long) -> Encoded:
        """Returns the example's tokens, units and labels."""
        raise NotImplementedError

    def forward(self, inputs: dict[str, Tensor], marks: Tensor | None) -> Tensor:
        """Runs the model on a batch, and returns the same number of outputs for each row: (rows, outputs).

        `inputs` are the model's keyword arguments. `marks` (rows, tokens) are those that `encode` gave, and
        they stay with their tokens when others are deleted.
        """
        raise NotImplementedError

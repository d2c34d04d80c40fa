"""A black box: any function from a list of texts to rows of probabilities."""

from typing import Any

import torch

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.encoding import Encoded, cut, empty_pair_warnings
from whyword.model.head import Head
from whyword.model.task import Options, Task
from whyword.model.tokens import Long
from whyword.text.alignment import Alignment
from whyword.text.units import UnitKind
from whyword.traits import CLASSIFICATION


def names_of_estimator(function: object) -> tuple[str, ...]:
    """Returns the classes of the scikit-learn estimator that a function belongs to, if there is one."""
    return tuple(map(str, getattr(getattr(function, "__self__", function), "classes_", ())))


class Function(Task):
    name = CLASSIFICATION.name
    model_kind = "function"
    takes = frozenset({"classes", "max_calls", "problem_type"})
    head: Head

    def __init__(self, function: Any, options: Options) -> None:
        if not options.classes:
            raise InputError(
                "A function needs the names of its outputs. Give classes=[...], or --class NAME for each."
            )
        if options.problem_type == "regression":
            raise InputError("A function gives probabilities, so it is no regression. Drop problem_type.")
        exclusive = options.problem_type.startswith("single") if options.problem_type else None
        self.model, self.options = function, options
        self.head = Head(options.classes, "given", exclusive=exclusive)

    def _output_names(self) -> tuple[str, ...]:
        return names_of_estimator(self.model)

    def encode(self, example: Example, unit: UnitKind, long: Long) -> Encoded:
        texts = self.texts_of(example)
        if unit == "token":
            raise InputError("A function shows no tokens. Use words, sentences or paragraphs as units.")
        # Without a tokenizer, a script that is written without spaces is cut at every character.
        units = cut(example, unit, [range(max(map(len, texts)))] * len(example.segments))
        alignment = Alignment.of([(index, index, 1.0) for index in range(len(units))], len(units), len(units))
        ids, warnings = torch.zeros(len(units), dtype=torch.long), tuple(empty_pair_warnings(example))
        return Encoded(ids, None, tuple(units), alignment, self.head, warnings, texts=tuple(texts))

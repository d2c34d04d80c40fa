"""A black box: any function from a list of texts to rows of probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.encoding import Encoded, cut, empty_pair_warnings
from whyword.model.head import Head
from whyword.model.task import Options, Task
from whyword.model.tokens import Long
from whyword.text.alignment import Alignment
from whyword.text.segments import in_context
from whyword.text.units import Span, UnitKind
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

    def encode(self, example: Example, unit: UnitKind | None, long: Long) -> Encoded:
        texts = self.texts_of(example)
        return WholeTexts.with_units(
            example, texts, units_without_tokens(example, unit, "function"), self.head
        )


@dataclass(frozen=True)
class WholeTexts(Encoded):
    """An example for a model that reads no tokens."""

    calls_per_row: int = 1

    @classmethod
    def with_units(cls, example: Example, texts: Sequence[str], units: Sequence[Span], head: Head) -> Self:
        alignment = Alignment.of([(index, index, 1.0) for index in range(len(units))], len(units), len(units))
        ids, warnings = torch.zeros(len(units), dtype=torch.long), tuple(empty_pair_warnings(example))
        context = in_context(example.segments)
        return cls(ids, None, tuple(units), alignment, head, warnings, texts=tuple(texts), in_context=context)

    def row(self, texts: Sequence[str]) -> Any:
        """Returns what the engine gets for an edited text of each segment."""
        return texts[0] if len(texts) == 1 else tuple(texts)


def units_without_tokens(example: Example, unit: UnitKind | None, model_kind: str) -> list[Span]:
    """Without a tokenizer, a script that is written without spaces is cut at every character."""
    if unit == "token":
        raise InputError(f"A {model_kind} shows no tokens. Use words, sentences or paragraphs as units.")
    return cut(example, unit, [range(len(text)) for text in example.texts])

"""What the tasks of a served model share."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from whyword.backends.server import Outcome, Row, Served, request_for
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.head import Head
from whyword.model.requests import Requests
from whyword.model.task import Options, Task
from whyword.model.tokens import Long
from whyword.served.budget import Budget
from whyword.served.server import Input
from whyword.tasks.function import WholeTexts, units_without_tokens
from whyword.tasks.language_models.prompts import check_template
from whyword.tasks.served.inputs import as_plain_text, input_for, with_whole_json
from whyword.text.units import UnitKind


@dataclass(frozen=True, kw_only=True)
class Asked(WholeTexts):
    """`ask` gets a text for each segment, and the number of a repeat of the same call."""

    ask: Callable[..., Outcome] = Outcome
    budget: Budget | None = None

    def row(self, texts: Sequence[str], repeat: int = 0) -> Row:
        if self.budget:
            self.budget.pay_for((*texts, repeat))
        return partial(self.ask, texts, repeat)


class ServedTask(Task):
    """A task whose rows are calls of a server.

    Attributes:
        reads: What the server is asked for: `prompt_logprobs`, `echo`, `top_logprobs` or `text`.
        flattens: Whether messages may be written as plain text, because the scores are only a proposal.
    """

    model_kind = "served model"
    long = "error"
    reads_lists = True
    reads: str
    flattens = False

    def __init__(self, model: Served, options: Options) -> None:
        self.model, self.server, self.options = model, model.server, options

    def reworded(self, prompt: str | None, system: str | None) -> Self:
        check_template(prompt)
        task = copy.copy(self)
        task.options = replace(self.options, prompt=prompt, system=system)
        return task

    def prepare(self, example: Example) -> Requests[None]:
        def row() -> Outcome:
            self._first_calls(example, self.texts_of(example))
            return Outcome(())

        yield request_for([row])

    def _first_calls(self, example: Example, texts: Sequence[str]) -> object:
        """Makes the calls whose results `encode` needs."""
        raise NotImplementedError

    def _input(self, example: Example, texts: Sequence[str]) -> Input:
        if self.flattens:
            return as_plain_text(input_for(example.segments, texts, self.options, has_chat=True))
        return input_for(example.segments, texts, self.options, self.server.has_chat)

    def _asked(self, example: Example, unit: UnitKind | None, long: Long, head: Head, **fields: Any) -> Asked:
        """Returns the encoded example. The `warnings` and the `subject` among its fields are additions."""
        if long not in (None, self.long):
            raise InputError("A server gets the whole text, since only it knows the tokens. Drop long.")
        units = units_without_tokens(example, unit, self.model_kind)
        units = with_whole_json(units, example.segments) if example.is_list and unit != "segment" else units
        asked = Asked.with_units(example, self.texts_of(example), units, head)
        warnings = *asked.warnings, *fields.pop("warnings", ())
        subject = fields.pop("subject", {}) | {"served": {"model": self.server.model, "reads": self.reads}}
        return replace(asked, warnings=warnings, subject=subject, **fields)

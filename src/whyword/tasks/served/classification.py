"""A served language model as a classifier: a class's logit is its log-probability as the answer."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from whyword.backends.server import Outcome, Served
from whyword.data.example import Example
from whyword.errors import InputError, listed
from whyword.model.head import Head
from whyword.model.task import Options
from whyword.model.tokens import Long
from whyword.served.classes import (
    LEAST_PROBABILITY,
    from_class_on,
    listed_probabilities,
    named_class,
    normalised,
    unlisted_bound,
)
from whyword.tasks.served.base import Asked, ServedTask
from whyword.text.units import UnitKind
from whyword.traits import CLASSIFICATION

_TOKENS_AROUND_A_CLASS = 8  # for quotation marks, or a few words such as "The answer is"
_UNLISTED = (
    "For some texts a class is not among the server's top_logprobs. It gets the most probability that an "
    "unlisted token can have."
)
_OTHER_NAMED = (
    "For some texts the model's answer goes on to name another class than its likeliest first word. Ask for "
    "the class alone in the prompt."
)
_ONLY_NAMED = (
    "For some texts the server's tokens show no class, so the one that the model names is taken as sure."
)
_NO_CLASS = (
    "For some edited texts the model answers with no class. All classes count as equally likely there."
)
_ONLY_TEXT = "The server gives only text, so the class that the model names has the probability 1."


class ServedClasses(ServedTask):
    """`options.max_calls` counts texts, each of which takes a call for each class if the server scores."""

    name = CLASSIFICATION.name
    takes = frozenset({"classes", "prompt", "system", "max_new_tokens", "max_calls"})
    head: Head

    def __init__(self, model: Served, options: Options) -> None:
        server, classes = model.server, options.classes or ()
        self.reads = server.scoring or ("top_logprobs" if server.top_logprobs else "text")
        self._calls_per_text = len(classes) if server.scoring else 1
        if options.max_calls is not None:
            if options.max_calls < self._calls_per_text:
                raise InputError(f"One text takes {len(classes)} calls, one for each class. Raise max_calls.")
            options = replace(options, max_calls=options.max_calls // self._calls_per_text)
        super().__init__(model, options)
        if not server.scoring and len({normalised(name) for name in classes} - {""}) < len(classes):
            raise InputError(
                "The classes differ only in their letter case or in quotation marks. Reword them."
            )
        self.head = Head(classes, "softmax")
        self.warnings = [_ONLY_TEXT] if self.reads == "text" else []
        longest = max(len(name.encode()) for name in classes)
        self._most_tokens = options.max_new_tokens or longest // 2 + _TOKENS_AROUND_A_CLASS

    def encode(self, example: Example, unit: UnitKind | None, long: Long) -> Asked:
        fields = {"ask": partial(self._ask, example), "calls_per_row": self._calls_per_text}
        asked = self._asked(example, unit, long, self.head, **fields)
        outcome = self._first_calls(example, asked.texts)
        if _NO_CLASS in outcome.warnings:
            raise InputError(
                f"The model answers {outcome.answer!r:.60}, which is none of {listed(self.head.labels)}. "
                "Ask for one of them in the prompt, or raise max_new_tokens if it reasons first."
            )
        return replace(asked, warnings=(*asked.warnings, *outcome.warnings))

    def _first_calls(self, example: Example, texts: Sequence[str]) -> Outcome:
        return self._ask(example, texts, 0)

    def _ask(self, example: Example, texts: Sequence[str], repeat: int) -> Outcome:
        server, given, classes = self.server, self._input(example, texts), self.head.labels
        if server.scoring:
            scored = (server.score(given, name, repeat) for name in classes)
            return Outcome([sum(token.log_probability for token in tokens) for tokens in scored])
        answer = server.answer(given, self._most_tokens, bool(server.top_logprobs), repeat)
        tokens = () if answer.has_reasoning else answer.tokens
        found, named = listed_probabilities(tokens, classes), named_class(answer.text, classes)
        if not any(found) and named is not None and (tokens := from_class_on(tokens, classes, named)):
            found = listed_probabilities(tokens, classes)
        if any(found):
            least = min(unlisted_bound(tokens), *filter(None, found))
            warnings = [_UNLISTED] * (0 in found) + [_OTHER_NAMED] * (
                named is not None and found[named] < max(found)
            )
            return Outcome([math.log(each or least) for each in found], tuple(warnings))
        if named is None:
            return Outcome([0.0] * len(classes), (_NO_CLASS,), answer=answer.text)
        logits = [0.0 if at == named else math.log(LEAST_PROBABILITY) for at in range(len(classes))]
        return Outcome(logits, (_ONLY_NAMED,) * bool(server.top_logprobs))

"""Extractive question answering: the log-probability of the answer's span in the context."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.encoding import Tokenized
from whyword.model.head import Head
from whyword.model.network.borrowing import precise
from whyword.model.network.engine import own_pass
from whyword.model.network.gating import SHUT
from whyword.model.network.owner import logits_for
from whyword.model.network.stock import inputs_of, owners_inputs
from whyword.model.network.wrappers import called
from whyword.model.requests import Batch
from whyword.model.task import Owner, Results, Task
from whyword.model.tokens import Long, Reading, Token, checked_text
from whyword.tasks.focus import Place, locate, occurrences
from whyword.text.windows import Positions

# The marks. The positive ones are bits, and keep the span's tokens from being deleted.
_NO_ANSWER, _OUTSIDE_THE_CONTEXT, _IN_THE_SPAN, _START, _END = -2, -1, 1, 2, 4


class _Choice(NamedTuple):
    log_probability: float
    first: int  # the positions of the span's first and last token
    last: int
    row: Positions


class QuestionAnswering(Task):
    """The start and the end each have a softmax over the context and [CLS], which stands for no answer."""

    name = "question-answering"
    model_kind = "question-answering model"
    head_class = "ForQuestionAnswering"
    takes = frozenset({"answer", "focus"})
    long = "window"
    samples = Example.of(["It is a good day.", "What is it?"]), Example.of(["Too bad.", "Is it?"])

    def identity(self) -> list[object]:
        return ["may find no answer", "follows answer_start"]

    def beside_owner(self, owner: Owner) -> Iterator[Results]:
        """transformers has no pipeline for this task, so the model is called on its tokenizer's output."""
        example = replace(self.samples[0], answer="good day")
        texts = [example.texts[segment] for segment in self._order]
        ours, inputs = logits_for(self, example), owners_inputs(self.model, self.encoder, *texts)
        found, context = self.encoder.raw(*texts), self._order.index(0)
        pairs = zip(found["input_ids"], found.sequence_ids(), strict=True)
        competes = [text == context or id_ == self.encoder.tokenizer.cls_token_id for id_, text in pairs]
        start, theirs = example.text.index("good day"), torch.zeros(())
        for logits, character in zip(called(owner.model, inputs)[:2], (start, start + 7), strict=True):
            values = precise(logits[0]).cpu()
            theirs += values[found.char_to_token(character, sequence_index=context)] - values[
                competes
            ].logsumexp(0)
        yield Results("a log-probability", ours, theirs, "its forward pass")

    @property
    def _order(self) -> tuple[int, int]:
        """The segments in the order in which the model reads them."""
        return (1, 0) if self.encoder.tokenizer.padding_side == "right" else (0, 1)

    def tokenized(self, example: Example, texts: list[str], long: Long) -> Tokenized:
        if len(texts) < 2:
            raise InputError("A question-answering model needs a question. Give it as text_pair, or --pair.")
        tokens = [
            token if self._competes(token) else token._replace(mark=_OUTSIDE_THE_CONTEXT)
            for token in self.encoder.tokenize([texts[segment] for segment in self._order], self._order)
        ]
        (places, warnings), reading = _places(example), self.encoder.read(tokens, long)
        choices = [choice for row in reading.rows for choice in self._choices(tokens, row, places)]
        answers = [choice for choice in choices if tokens[choice.first].span]
        if not answers:
            raise InputError(
                "The answer is in no part of the context that the model reads. Set long to window."
            )
        # Most windows of a long context hold no answer, so "no answer" counts where it is least likely.
        refusals = sorted((c for c in choices if not tokens[c.first].span), key=lambda c: c.log_probability)
        _, first, last, row = max(answers + refusals[:1], key=lambda choice: choice.log_probability)
        if len(reading.rows) > 1:
            warnings.append(
                "The answer is read from its best window, and the words outside that have no score."
            )
        reading = Reading([row], [*reading.warnings, *warnings])
        if not (spans := [token.span for token in tokens[first : last + 1] if token.span]):
            tokens[first] = tokens[first]._replace(mark=_NO_ANSWER)
            return Tokenized(tokens, reading, Head(("no answer",), "answer"))
        for position in range(first, last + 1):
            mark = _IN_THE_SPAN | _START * (position == first) | _END * (position == last)
            tokens[position] = tokens[position]._replace(mark=mark)
        start, end = spans[0].start, spans[-1].end
        answer = example.text[start:end]
        head, subject = Head((answer,), "answer", len(spans)), {"answer": answer, "focus": [start, end]}
        return Tokenized(tokens, reading, head, subject)

    def forward(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        assert batch.marks is not None
        gates = None if batch.log_gates is None else batch.log_gates[..., 1]
        both = self._log_probabilities(inputs, batch.marks, gates)
        chosen = torch.stack([batch.marks.clamp(min=0) & bit > 0 for bit in (_START, _END)], dim=1)
        chosen |= (batch.marks == _NO_ANSWER)[:, None]
        return (both * chosen).sum(dim=(1, 2))[:, None]

    def _competes(self, token: Token) -> bool:
        return token.span.segment == 0 if token.span else token.id == self.encoder.tokenizer.cls_token_id

    def _log_probabilities(
        self, inputs: dict[str, Any], marks: Tensor, log_gates: Tensor | None = None
    ) -> Tensor:
        """Returns each token's log-probability of being the start and the end, (rows, 2, tokens)."""
        output = called(self.model, inputs)
        logits = precise(torch.stack([output[0], output[1]], dim=1)).to(marks.device)
        logits = logits if log_gates is None else logits + log_gates[:, None]
        absent = (marks == _OUTSIDE_THE_CONTEXT) | (inputs["attention_mask"] == 0)
        return logits.masked_fill(absent[:, None], 2 * SHUT).log_softmax(dim=-1)

    def _choices(
        self, tokens: Sequence[Token], row: Positions, places: Sequence[Place] | None
    ) -> list[_Choice]:
        """Returns the spans in one row that cover the given places, or else its best span and its [CLS]."""
        read = [tokens[position] for position in row]
        inputs = inputs_of(self.model, self.encoder, read)
        with own_pass(self.model, len(read)), self.kernels:
            marks = torch.tensor([[token.mark for token in read]], device=inputs["input_ids"].device)
            starts, ends = self._log_probabilities(inputs, marks)[0].cpu().double().numpy()
        spans = {
            i: t.span
            for i, t in enumerate(read)
            if t.span and not t.span.segment and t.span.start < t.span.end
        }
        context, pairs = np.array(list(spans), dtype=int), []
        if places is None and spans:
            last = int((np.maximum.accumulate(starts[context]) + ends[context]).argmax())
            pairs.append((context[starts[context[: last + 1]].argmax()], context[last]))
            pairs += [(i, i) for i, token in enumerate(read) if not token.span and not token.mark][:1]
        for start, end in places or ():
            covering = [i for i, span in spans.items() if span.start < end and start < span.end]
            if covering and spans[covering[0]].start <= start and end <= spans[covering[-1]].end:
                pairs.append((covering[0], covering[-1]))
        return [_Choice(starts[first] + ends[last], row[first], row[last], row) for first, last in pairs]


def _places(example: Example) -> tuple[list[Place] | None, list[str]]:
    """Returns the places in the context where the user's answer may stand, if there is one, and warnings."""
    answer = None if example.answer is None else checked_text("answer", example.answer).strip()
    given = example.answer_span
    if (focus := given if example.focus is None else example.focus) is not None:
        (start, end), warnings = locate(focus, example.text, "context")
        if answer not in (None, example.text[start:end]):
            raise InputError(
                "For this model the focus is the answer's span, and they differ. Give one of them."
            )
        return [(start, end)], warnings
    if answer is None:
        return None, []
    if not answer or not (found := occurrences(answer, example.text)):
        raise InputError(f"The answer {answer!r:.60} does not occur in the context. Copy it from there.")
    return found, []

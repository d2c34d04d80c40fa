"""Token classification: the tag of one word, read at its first token."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import regex
import torch
from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError, UnsupportedError
from whyword.model.borrowing import replacing_output
from whyword.model.encoding import Encoded
from whyword.model.engine import own_pass
from whyword.model.head import Head
from whyword.model.requests import Batch
from whyword.model.stock import inputs_of
from whyword.model.task import Options, Task
from whyword.model.tokens import Encoder, Long, Reading, Token, checked_texts
from whyword.model.vocabulary import Vocabulary
from whyword.model.wrappers import called, logits_of
from whyword.tasks.focus import Place, locate
from whyword.text.units import UnitKind
from whyword.text.windows import Positions

_READ_OUT, _IN_THE_FOCUS = 1, 2  # the marks
_NO_ENTITY = "O"
_POWER_OF_THE_GATE = 0.25  # so a faint word stays recognisable; chosen on the dev split of WNUT 2017
_TAG = regex.compile(
    r"(?:([BIESLU])[-_])?(.*)", regex.DOTALL
)  # the place in an entity, and the entity's type


class Tagging(Task):
    name = "token-classification"
    model_kind = "token classifier"
    takes = frozenset({"focus"})
    samples = Example("It is a good day.", focus="good"), Example("Too bad.", focus="bad")
    head: Head

    def __init__(self, model: Any, encoder: Encoder, options: Options) -> None:
        super().__init__(model, encoder, options)
        self.head = replace(Head.of(model.config), kind="softmax")

    @classmethod
    def auto_class(cls, config: Any) -> str:
        return "AutoModelForTokenClassification"

    def subjects(self, example: Example, long: Long) -> Sequence[Example]:
        entities = self._entities(*self._read(example, long))[0] if example.focus is None else []
        return [replace(example, focus=place) for place in entities] or [example]

    def encode(self, example: Example, unit: UnitKind, long: Long) -> Encoded:
        tokens, reading = self._read(example, long)
        if example.focus is not None:
            (start, end), warnings = locate(example.focus, example.text, "text")
        else:
            entities, likeliest = self._entities(tokens, reading)
            (start, end), warnings = next(iter(entities), likeliest), []
            if len(entities) != 1:
                found = "several entities, and the first" if entities else "no entity, and the likeliest word"
                warnings = [f"The model finds {found} is explained. Name another as the focus."]
        own = [
            i
            for i, token in enumerate(tokens)
            if token.span and token.span.start < end and start < token.span.end
        ]
        if not own or (row := _most_central(reading.rows, own[0])) is None:
            raise InputError("The model never reads the focus. Choose another, or set long to window.")
        for position in own:
            tokens[position] = tokens[position]._replace(
                mark=_READ_OUT if position == own[0] else _IN_THE_FOCUS
            )
        if len(reading.rows) > 1:
            warnings.append("The tag is read from one window, and the words outside that have no score.")
        reading = Reading([row], [*reading.warnings, *warnings])
        return Encoded.of(
            self.encoder, example, tokens, reading, unit, self.head, subject={"focus": [start, end]}
        )

    def forward(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        with self._gating_the_word_itself(batch):
            logits = logits_of(called(self.model, inputs))
        return logits[batch.marks == _READ_OUT]

    def _gating_the_word_itself(self, batch: Batch) -> AbstractContextManager[object]:
        """The token that is read out reaches its tag without attention, so its gate mixes it with a blank."""
        if batch.log_gates is None:
            return nullcontext()
        vocabulary = Vocabulary.of(self.model, self.encoder)
        blank_id = next((vocabulary.special[n] for n in ("mask", "unk", "pad") if n in vocabulary.special), 0)
        blank = vocabulary.module.forward(
            batch.ids.new_tensor([blank_id])
        )  # past the hook that swaps its output
        gates = (batch.log_gates[..., 0] * (batch.marks == _READ_OUT) * _POWER_OF_THE_GATE).exp()[..., None]

        def mixed(own: Tensor) -> Tensor:
            if own.shape[:2] != gates.shape[:2]:
                raise UnsupportedError("it needs one embedding for each token")
            return torch.lerp(blank.to(own), own, gates.to(own))

        return replacing_output(vocabulary.module, mixed)

    def _read(self, example: Example, long: Long) -> tuple[list[Token], Reading]:
        if len(texts := checked_texts(example.text, example.text_pair)) > 1:
            raise InputError("A token classifier reads one text. Drop the second, or join the two.")
        tokens = self.encoder.tokenize(texts)
        return tokens, self.encoder.read(tokens, long)

    def _entities(self, tokens: Sequence[Token], reading: Reading) -> tuple[list[Place], Place]:
        """Returns the entities that the model finds, and the word that is likeliest to be one.

        A word has its first token's tag, as in the pipeline's aggregation strategy "first".
        """
        probabilities: dict[int, Any] = {}
        for row in reading.rows:
            inputs = inputs_of(self.model, self.encoder, [tokens[position] for position in row])
            with own_pass(self.model, len(row)):
                rows = logits_of(called(self.model, inputs))[0].float().softmax(dim=-1).cpu().numpy()
            probabilities |= {
                p: own for p, own in zip(row, rows, strict=True) if _most_central(reading.rows, p) is row
            }
        entities: list[Place] = []
        words, open_type = {}, None
        visible = [(p, t.span, t.word) for p, t in enumerate(tokens) if t.span and t.span.start < t.span.end]
        for _, group in groupby(visible, key=lambda each: each[2]):
            (position, first, _), *others = group
            if position not in probabilities:
                continue
            place, own = (first.start, others[-1][1].end if others else first.end), probabilities[position]
            words[place] = sum(
                own[index] for index, label in enumerate(self.head.labels) if label != _NO_ENTITY
            )
            part, kind = _TAG.fullmatch(self.head.labels[own.argmax()]).groups()  # type: ignore[union-attr]
            if kind == open_type and part not in ("B", "S", "U"):
                entities[-1] = entities[-1][0], place[1]
            elif kind != _NO_ENTITY:
                entities.append(place)
            open_type = None if kind == _NO_ENTITY or part in ("E", "L", "S", "U") else kind
        return entities, max(words, key=words.__getitem__, default=(0, 0))


def _most_central(rows: Sequence[Positions], position: int) -> Positions | None:
    """Returns the row that has the most tokens on the position's shorter side, or None if no row has it."""

    def margin(row: Positions) -> int:
        index = int(np.searchsorted(row, position))
        return min(index, len(row) - 1 - index) if index < len(row) and row[index] == position else -1

    best = max(rows, key=margin)
    return best if margin(best) >= 0 else None

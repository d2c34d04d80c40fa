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
# A tag gives the word's place in an entity, and the entity's type.
_TAG = regex.compile(r"(?:([BIESLU])[-_])?(.*)", regex.DOTALL)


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
        own = _covering(tokens, start, end, example.text)
        if not own or (index := _most_central(reading.rows, len(tokens))[own[0]]) < 0:
            raise InputError("The model never reads the focus. Choose another, or set long to window.")
        for position in own:
            mark = _READ_OUT if position == own[0] else _IN_THE_FOCUS
            tokens[position] = tokens[position]._replace(mark=mark)
        if len(reading.rows) > 1:
            warnings.append("The tag is read from one window, and the words outside that have no score.")
        reading = Reading([reading.rows[index]], [*reading.warnings, *warnings])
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
        # Calling `forward` itself passes by the hook that swaps the module's output.
        blank = vocabulary.module.forward(batch.ids.new_tensor([blank_id]))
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
        central = _most_central(reading.rows, len(tokens))
        for index, row in enumerate(reading.rows):
            inputs = inputs_of(self.model, self.encoder, [tokens[position] for position in row])
            with own_pass(self.model, len(row)):
                rows = logits_of(called(self.model, inputs))[0].float().softmax(dim=-1).cpu().numpy()
            probabilities |= {p: own for p, own in zip(row, rows, strict=True) if central[p] == index}
        entities: list[Place] = []
        words, open_type = {}, None
        visible = [(p, t.span, t.word) for p, t in enumerate(tokens) if t.span]
        for _, group in groupby(visible, key=lambda each: each[2]):
            (position, first, _), *others = group
            if position not in probabilities:
                continue
            place, own = (first.start, others[-1][1].end if others else first.end), probabilities[position]
            words[place] = sum(
                p for p, label in zip(own, self.head.labels, strict=True) if label != _NO_ENTITY
            )
            part, kind = _TAG.fullmatch(self.head.labels[own.argmax()]).groups()  # type: ignore[union-attr]
            if kind == open_type and part not in ("B", "S", "U"):
                entities[-1] = entities[-1][0], place[1]
            elif kind != _NO_ENTITY:
                entities.append(place)
            open_type = None if kind == _NO_ENTITY or part in ("E", "L", "S", "U") else kind
        return entities, max(words, key=words.__getitem__, default=(0, 0))


def _covering(tokens: Sequence[Token], start: int, end: int, text: str) -> list[int]:
    """Returns the positions of the tokens in a span. A word's first token may be only the space before it."""
    own = [i for i, (_, span, *_) in enumerate(tokens) if span and span.start < end and start < span.end]
    if own and own[0] and (before := tokens[own[0] - 1]).span and before.word == tokens[own[0]].word:
        return own if text[before.span.start : before.span.end].strip() else [own[0] - 1, *own]
    return own


def _most_central(rows: Sequence[Positions], tokens: int) -> Positions:
    """Returns for each token the number of the row that has the most tokens on its shorter side, or -1."""
    best, margins = np.full(tokens, -1), np.full(tokens, -1)
    for index, row in enumerate(rows):
        own = np.minimum(np.arange(len(row)), np.arange(len(row))[::-1])
        is_better = own > margins[row]
        best[row[is_better]], margins[row[is_better]] = index, own[is_better]
    return best

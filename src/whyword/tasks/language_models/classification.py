"""A prompted language model as a classifier: a class's logit is its log-probability as the answer."""

from itertools import takewhile
from typing import Any

from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.encoding import SCORED, Tokenized
from whyword.model.head import Head
from whyword.model.requests import Batch
from whyword.model.task import Options
from whyword.model.tokens import Encoder, Long, Reading
from whyword.tasks.class_rows import class_rows
from whyword.tasks.language_models.base import LanguageModel, answer_tokens
from whyword.tasks.language_models.prompts import Piece
from whyword.traits import CLASSIFICATION


class Prompted(LanguageModel):
    name = CLASSIFICATION.name
    model_kind = "prompted classifier"
    takes = frozenset({"classes", "prompt", "system", "pipeline"})
    head: Head

    def __init__(self, model: Any, encoder: Encoder, options: Options) -> None:
        super().__init__(model, encoder, options)
        if len(classes := options.classes or ()) < 2:
            raise InputError(
                "A language model needs two classes or more to choose from. Give classes=[...], or --class "
                "NAME for each. To explain a single answer, give it as the answer."
            )
        self.head, sample = Head(classes, "softmax"), self.samples[1]
        rows = [self.with_answer(sample, label)[:2] for label in classes]
        # A tokenizer may join the prompt's end to one class and not to another. That end counts for all.
        columns = zip(*(prompt for prompt, _ in rows), strict=False)
        shared = len(list(takewhile(lambda tokens: len({token.id for token in tokens}) == 1, columns)))
        self._surplus = len(rows[0][0]) - shared
        self._answers = [
            answer_tokens([*(Piece(token.id, (0, 0)) for token in prompt[shared:]), *pieces])
            for prompt, pieces in rows
        ]
        for label, answer in zip(classes, self._answers, strict=True):
            if self._answers.count(answer) > 1 or any(t.id == encoder.tokenizer.unk_token_id for t in answer):
                raise InputError(f"The tokenizer cannot tell the class {label!r} from others. Reword it.")
        # If the classes differ only in their last token, one row gives the log-probabilities of all.
        self._share_a_row = all(answer[:-1] == self._answers[0][:-1] for answer in self._answers)
        self._share_a_row &= sum(token.mark == SCORED for token in self._answers[0]) == 1

    def tokenized(self, example: Example, texts: list[str], long: Long) -> Tokenized:
        prompt, _, notes = self.prompt.tokenize(example.segments, self.head.labels[0])
        prompt = prompt[: len(prompt) - self._surplus]
        self.require_room(example, len(prompt) + max(map(len, self._answers)))
        if self._share_a_row:
            tokens = prompt + self._answers[0]
            found = Tokenized(tokens, self.encoder.read(tokens, long), self.head)
        else:
            found = class_rows(
                self.encoder, prompt, self._answers, self.head, long, lambda rows: rows[..., 0]
            )
        return found._replace(reading=Reading(found.reading.rows, [*notes, *found.reading.warnings]))

    def forward(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        if not self._share_a_row:
            return super().forward(inputs, batch)
        return self.log_probabilities(inputs, batch)[:, [answer[-1].id for answer in self._answers]]

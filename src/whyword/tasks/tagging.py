"""Token classification: the tag of one word, read at its first token."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any
from warnings import catch_warnings

import numpy as np
import torch
import transformers
from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError, UnsupportedError
from whyword.model.encoding import Tokenized
from whyword.model.head import Head
from whyword.model.network.borrowing import replacing_output
from whyword.model.network.engine import own_pass
from whyword.model.network.owner import logits_for
from whyword.model.network.stock import inputs_of, owners_inputs
from whyword.model.network.wrappers import called, logits_of
from whyword.model.requests import Batch
from whyword.model.task import Options, Owner, Results, Task
from whyword.model.tokens import Encoder, Long, Reading, Token
from whyword.model.vocabulary import Vocabulary
from whyword.tasks.entities import NO_ENTITY, entities_of, words_of
from whyword.tasks.focus import Place, locate
from whyword.tasks.pipelines import pipeline_for
from whyword.text.units import trimmed
from whyword.text.windows import Positions

_READ_OUT, _IN_THE_FOCUS = 1, 2  # the marks
_POWER_OF_THE_GATE = 0.25  # so a faint word stays recognisable; chosen on the dev split of WNUT 2017


class Tagging(Task):
    name = "token-classification"
    model_kind = "token classifier"
    head_class = "ForTokenClassification"
    takes = frozenset({"focus", "pipeline"})
    most_segments = 1
    long = "window"
    samples = Example("It is a good day.", focus="good"), Example("Too bad.", focus="bad")
    head: Head

    def __init__(self, model: Any, encoder: Encoder, options: Options) -> None:
        super().__init__(model, encoder, options)
        self.head = replace(Head.of(model.config), kind="softmax")
        self._settings = options.pipeline or {}
        self._strategy = getattr(self._settings.get("aggregation_strategy"), "value", None)

    def identity(self) -> list[object]:
        return ["words end at spaces"]

    def beside_owner(self, owner: Owner) -> Iterator[Results]:
        example = self.samples[0]
        (start, _), _ = locate(example.focus, example.text, "text")
        tokens = self.encoder.tokenize([example.text])
        first = next(word[0] for word, place in words_of(tokens, example.text) if start < place[1])
        logits = logits_for(Tagging(self.model, self.encoder, Options()), example)
        if (pipeline := pipeline_for(self, owner, "TokenClassificationPipeline")) is None:
            output = called(owner.model, owners_inputs(self.model, self.encoder, example.text))
            yield Results("a logit", logits, logits_of(output)[0, first], "its forward pass")
            return
        tags = pipeline(example.text, aggregation_strategy="none", ignore_labels=[])
        tag = next(each for each in tags if each["index"] == first)
        ours = logits.log_softmax(dim=0)[self.head.index(tag["entity"])]
        yield Results("a log-probability", ours, math.log(tag["score"]), "the pipeline")

    def subjects(self, example: Example, long: Long) -> Sequence[Example]:
        if example.focus is not None:
            return [example]
        entities, _ = self._entities(example.text, *self._read(self.texts_of(example), long or self.long))
        return [replace(example, focus=place) for place in entities] or [example]

    def tokenized(self, example: Example, texts: list[str], long: Long) -> Tokenized:
        tokens, reading = self._read(texts, long)
        if example.focus is not None:
            (start, end), warnings = locate(example.focus, example.text, "text")
        else:
            entities, likeliest = self._entities(example.text, tokens, reading)
            (start, end), warnings = next(iter(entities), likeliest), []
            if len(entities) != 1:
                found = "several entities, and the first" if entities else "no entity, and the likeliest word"
                warnings = [f"The model finds {found} is explained. Name another as the focus."]
        focused = [
            i for i, (_, span, *_) in enumerate(tokens) if span and span.start < end and start < span.end
        ]
        word, place = next(
            (each for each in words_of(tokens, example.text) if start < each[1][1]), ([], None)
        )
        if place and start <= place[0] and focused and not self._settings:
            focused = sorted({word[0], *focused})
        if not focused or (index := _most_central(reading.rows, len(tokens))[focused[0]]) < 0:
            raise InputError("The model never reads the focus. Choose another, or set long to window.")
        read_out = {focused[0], *(word if self._strategy in ("average", "max") else ())}
        for position in focused:
            tokens[position] = tokens[position]._replace(
                mark=_READ_OUT if position in read_out else _IN_THE_FOCUS
            )
        if len(reading.rows) > 1:
            warnings.append("The tag is read from one window, and the words outside that have no score.")
        reading = Reading([reading.rows[index]], [*reading.warnings, *warnings])
        return Tokenized(tokens, reading, self.head, {"focus": [start, end]})

    def forward(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        with self._gating_the_word_itself(batch):
            logits = logits_of(called(self.model, inputs))
        assert batch.marks is not None
        is_read = batch.marks == _READ_OUT
        if self._strategy == "average":
            shares = (is_read / is_read.sum(dim=1, keepdim=True))[..., None]
            return (logits.softmax(dim=-1) * shares).sum(dim=1).log()
        if self._strategy == "max":
            surest = (logits.detach().softmax(dim=-1).amax(dim=-1) * is_read).argmax(dim=1)
            return logits[torch.arange(len(logits), device=logits.device), surest]
        return logits[is_read]

    def _gating_the_word_itself(self, batch: Batch) -> AbstractContextManager[object]:
        """The token that is read out reaches its tag without attention, so its gate mixes it with a blank."""
        if batch.log_gates is None:
            return nullcontext()
        vocabulary = Vocabulary.of(self.model, self.encoder)
        blank_id = next((vocabulary.special[n] for n in ("mask", "unk", "pad") if n in vocabulary.special), 0)
        # Calling `forward` itself passes by the hook that swaps the module's output.
        blank = vocabulary.module.forward(batch.ids.new_tensor([blank_id]))
        gates = (batch.log_gates[..., 0] * (batch.marks == _READ_OUT) * _POWER_OF_THE_GATE).exp()[..., None]

        def mixed(embeddings: Tensor) -> Tensor:
            if embeddings.shape[:2] != gates.shape[:2]:
                raise UnsupportedError("it needs one embedding for each token")
            return torch.lerp(blank.to(embeddings), embeddings, gates.to(embeddings))

        return replacing_output(vocabulary.module, mixed)

    def _read(self, texts: list[str], long: Long) -> tuple[list[Token], Reading]:
        tokens = self.encoder.tokenize(texts)
        reading = self.encoder.read(tokens, long)
        if len(reading.rows) > 1 and "stride" in self._settings:
            return tokens, Reading(self._chunks(tokens))
        return tokens, reading

    def _chunks(self, tokens: Sequence[Token]) -> list[Positions]:
        """Returns the windows that a pipeline with a stride reads, which share that many tokens."""
        assert self.encoder.max_tokens is not None
        is_own, stride = np.array([token.span is not None for token in tokens]), self._settings["stride"]
        typed, template = np.flatnonzero(is_own), np.flatnonzero(~is_own)
        if (room := self.encoder.max_tokens - len(template)) <= stride:
            raise InputError(f"The pipeline's stride must be below the {room} tokens of a window. Lower it.")
        starts = range(0, len(typed) - stride, room - stride)
        return [np.union1d(template, typed[start : start + room]) for start in starts]

    def _entities(self, text: str, tokens: Sequence[Token], reading: Reading) -> tuple[list[Place], Place]:
        """Returns the entities that the model finds, and the word that is likeliest to be one."""
        probabilities: dict[int, Any] = {}
        central = _most_central(reading.rows, len(tokens))
        for index, row in enumerate(reading.rows):
            inputs = inputs_of(self.model, self.encoder, [tokens[position] for position in row])
            with own_pass(self.model, len(row)), self.kernels:
                rows = logits_of(called(self.model, inputs))[0].float().softmax(dim=-1).cpu().numpy()
            probabilities |= {p: chances for p, chances in zip(row, rows, strict=True) if central[p] == index}
        words = {place: probabilities[w[0]] for w, place in words_of(tokens, text) if w[0] in probabilities}
        is_an_entity = np.array(self.head.labels) != NO_ENTITY
        likeliest = max(words, key=lambda place: words[place] @ is_an_entity, default=(0, 0))
        if self._settings:
            return self._pipelines_entities(text, probabilities), likeliest
        return entities_of(
            (place, self.head.labels[chances.argmax()]) for place, chances in words.items()
        ), likeliest

    def _pipelines_entities(self, text: str, probabilities: dict[int, Any]) -> list[Place]:
        """Lets the pipeline's own code group the tags, under the settings of the user's pipeline."""
        found, read = self.encoder.raw(text, return_special_tokens_mask=True), sorted(probabilities)
        outputs = {
            key: torch.tensor(found[key])[None, read]
            for key in ("input_ids", "offset_mapping", "special_tokens_mask")
        }
        logits = torch.from_numpy(np.stack([probabilities[position] for position in read])).log()[None]
        settings = {name: value for name, value in self._settings.items() if name != "stride"}
        with catch_warnings(action="ignore"):  # of a tokenizer that marks no subwords
            entities = self._grouping.postprocess(
                [outputs | {"logits": logits, "sentence": text}], **settings
            )
        places = (trimmed(text, each["start"], each["end"]) for each in entities)
        return list(dict.fromkeys(place for place in places if text[slice(*place)].strip()))

    @cached_property
    def _grouping(self) -> Any:
        """A pipeline that only groups tags, so it needs no more of the model than its config."""
        pipeline = object.__new__(transformers.TokenClassificationPipeline)
        pipeline.model, pipeline.tokenizer = self.model, self.encoder.tokenizer
        return pipeline


def _most_central(rows: Sequence[Positions], tokens: int) -> Positions:
    """Returns for each token the number of the row that has the most tokens on its shorter side, or -1."""
    best, margins = np.full(tokens, -1), np.full(tokens, -1)
    for index, row in enumerate(rows):
        margin = np.minimum(np.arange(len(row)), np.arange(len(row))[::-1])
        is_better = margin > margins[row]
        best[row[is_better]], margins[row[is_better]] = index, margin[is_better]
    return best

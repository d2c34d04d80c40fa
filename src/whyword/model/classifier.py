"""The contract between a back end, which runs one kind of model, and the rest of whyword."""

import copy
import hashlib
import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Literal, Self

import torch
from torch import nn
from torch.utils._pytree import tree_leaves

from whyword.errors import InputError, UnsupportedError
from whyword.model.head import Head
from whyword.model.scheduler import Answering
from whyword.model.task import Capability, Loaded
from whyword.model.vocabulary import Vocabulary
from whyword.text.units import UnitKind
from whyword.traits import Traits


class Classifier:
    """A model of any task that `whyword.load` has checked.

    Its public attributes are `name`, `labels`, `max_tokens`, `device` and `backend`. Each back end is a
    subclass. Other code asks what the model `offers`, and never which back end it has.
    """

    engine: Answering
    architecture: str  # what messages call the model
    offers: frozenset[Capability] = frozenset({"values"})
    max_tokens: int | None = None  # the most that the model reads, the template's included
    is_half_precision = False
    explainer: str | None = None  # its own subclass of `Explainer`, as `module:name`
    stand_in: "Classifier | None" = None  # a model on which the methods run in place of this one
    quickest_unit: UnitKind = "paragraph"  # to cut a text into, where no unit gets a score

    def __init__(self, loaded: Loaded, fast: bool, token_budget: int | None) -> None:
        self.name, self.task = loaded.name, loaded.task
        self.warnings = [*self.task.warnings, *loaded.warnings]  # for each of the model's explanations
        # For each method that was tried, why it failed.
        self.trials: dict[object, UnsupportedError | None] = {}

    @classmethod
    def runs(cls, model: object) -> bool:
        """Returns whether this back end is the one for a task's model."""
        raise NotImplementedError

    @property
    def traits(self) -> Traits:
        return self.task.traits

    @property
    def head(self) -> Head | None:
        return self.task.head

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of the model's outputs. A model that answers has none."""
        return self.head.labels if self.head else ()

    @property
    def device(self) -> torch.device:
        return self.vocabulary().device

    @property
    def backend(self) -> Literal["fast", "stock"]:
        """Whether the fast encoder or the model's own forward pass runs."""
        return "stock"

    def forget(self) -> None:
        """Drops the outputs that are remembered. Each call of the library does, as the model may change."""
        self.task.forget()

    def warm_up(self) -> None:
        """Does now the work that would hold up a later call. It pays off for a model that will get many."""

    def vocabulary(self) -> Vocabulary:
        return Vocabulary(nn.Identity(), 0, {})

    def interruptible(self, check: Callable[[], None]) -> AbstractContextManager[object]:
        """Calls `check` often while this thread runs the model. It may raise a BaseException to stop it."""
        raise NotImplementedError

    def reworded(self, prompt: str | None, system: str | None) -> Self:
        """Returns the same model with other prompts. A back end whose engine holds the task extends this."""
        other = copy.copy(self)
        other.task = self.task.reworded(prompt, system)
        return other

    def scrambled(self, seed: int) -> "Classifier":
        """Returns a copy with the entries of each weight matrix shuffled, except the word embeddings."""
        raise InputError(f"A {self.architecture} has no weights to shuffle. Drop weight_randomization.")

    def digest(self) -> str:
        """Returns the SHA-256 of the options, and of any weights, config and tokenizer."""
        settings, chat_template = self._settings()
        if (options := self.task.options.given()) or not self.traits.is_implied:
            settings += [self.task.name, options, chat_template]
        settings += self.task.identity()
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
        state = tree_leaves(list(getattr(self.task.model, "state_dict", dict)().values()))
        for tensor in filter(torch.is_tensor, state):
            plain = tensor.dequantize() if tensor.is_quantized else tensor.detach()
            digest.update(plain.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
        return digest.hexdigest()

    def _settings(self) -> tuple[list[Any], object]:
        """Returns the back end's settings that decide the outputs, and any chat template."""
        return [], None

    def __repr__(self) -> str:
        what = [] if self.traits.is_implied else [self.task.name]
        what += [f"labels {self.labels}"] if self.labels else []
        return f"<whyword.Classifier {self.name!r}: {', '.join(what)}, {self.device}, {self.backend}>"

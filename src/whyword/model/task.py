"""The contract between one kind of model and the rest of whyword."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

from torch import Tensor

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.encoding import Encoded, Tokenized
from whyword.model.head import Head, Kind
from whyword.model.requests import Batch, Requests
from whyword.model.tokens import Encoder, Long, checked_input
from whyword.text.units import UnitKind
from whyword.traits import TASKS, Traits

# What a method may need of a model: its outputs, its tokens, gradients at their embeddings, attention maps,
# and stored keys and values for the context of an answer.
Capability = Literal["values", "tokens", "gradients", "attention", "cache"]


@dataclass(frozen=True)
class Options:
    """The keywords of `load` that say what the model is asked, and what a pipeline or a checkpoint adds."""

    classes: tuple[str, ...] | None = None
    prompt: str | None = None
    system: str | None = None
    max_new_tokens: int | None = None
    max_calls: int | None = None
    problem_type: str | None = None
    kind: Kind | None = None  # how a pipeline or a CrossEncoder turns logits into probabilities
    truncation: str | None = None  # which text of a pair a pipeline cuts
    pipeline: Mapping[str, Any] | None = None  # a pipeline's other settings, which the task follows

    def given(self) -> dict[str, Any]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}


class Owner(NamedTuple):
    """What the user runs: the model inside any wrapper of PEFT or sentence-transformers, and any pipeline."""

    model: Any
    pipeline: Any = None


class Results(NamedTuple):
    """One result for a probe text, from whyword and from the owner. Each is numbers, or a list of tokens."""

    subject: str  # such as "the log-probabilities"
    ours: Any
    theirs: Any
    source: str  # the owner's call, such as "generate"


class Task:
    """Turns an example into rows of tokens, and each row into numbers. Nothing above it knows the task.

    Attributes:
        name: The task's name in `traits.TASKS`.
        model_kind: What messages call such a model.
        head_class: The ending of the name of its `AutoModel` class in transformers.
        takes: The fields of `Options`, and which of an example's `answer` and `focus`, it has a use for.
        samples: A longer and a shorter example, on which the model and the methods are tried.
        long: What happens to a text past the model's limit, unless the user says otherwise.
        warnings: What the user must know about how the model is asked, whatever the text.
        pools: Whether a head turns all of a row's hidden states into one output.
        reads_one_token: Whether it does so by taking one state, such as the last. A test at load tells.
        is_causal: Whether each token's state depends only on the tokens before it.
        kernels: The back end's quicker products, to enter around a pass that the task runs itself.
        head: The labels of every example, or None if they differ from one example to the next.
        most_segments: How many texts it reads at most, or None for any number.
        reads_lists: Whether it also reads a list of documents or of messages.
        has_cache: Whether it gives the same outputs after stored keys and values. A test at load tells.
    """

    name: ClassVar[str]
    model_kind: ClassVar[str]
    head_class: ClassVar[str]
    takes: ClassVar[frozenset[str]] = frozenset()
    samples: Sequence[Example] = Example("It is a good day."), Example("Too bad.")
    long: Long = "truncate"
    warnings: Sequence[str] = ()
    pools = False
    reads_one_token = False
    is_causal = False
    kernels: AbstractContextManager[object] = nullcontext()
    head: Head | None = None
    most_segments: int | None = 2
    reads_lists = False
    has_cache = False

    def __init__(self, model: Any, encoder: Encoder, options: Options) -> None:
        self.model, self.encoder, self.options = model, encoder, options

    @property
    def traits(self) -> Traits:
        return TASKS[self.name]

    @classmethod
    def auto_class(cls, config: Any) -> str:
        """Returns the name of the transformers class that loads a checkpoint for this task."""
        return f"AutoModel{cls.head_class}"

    @classmethod
    def require_use_for(cls, **values: object) -> None:
        for name, value in values.items():
            if value is not None and name not in cls.takes:
                raise InputError(f"A {cls.model_kind} has no use for {name}. Drop it, or use another model.")

    def reworded(self, prompt: str | None, system: str | None) -> Self:
        """Returns the task of the same model with another prompt and another system prompt."""
        task = type(self)(self.model, self.encoder, replace(self.options, prompt=prompt, system=system))
        task.kernels, task.has_cache = self.kernels, self.has_cache
        return task

    def subjects(self, example: Example, long: Long) -> Sequence[Example]:
        """Returns an example for each thing that a command explains in this one, such as each entity."""
        return [example]

    @property
    def own_labels(self) -> tuple[str, ...]:
        """The model's names for its outputs, whatever `classes` says. A number, as in LABEL_0, is none."""
        names = self._output_names()
        return () if all(re.fullmatch(r"(?i)(label_)?\d+", name) for name in names) else names

    def _output_names(self) -> tuple[str, ...]:
        return ()

    def identity(self) -> list[object]:
        """Returns what else decides the outputs, beside the weights, config, tokenizer and options."""
        return []

    def beside_owner(self, owner: Owner) -> Iterator[Results]:
        """Runs a probe text through whyword and then through the model's own library."""
        raise NotImplementedError

    def forget(self) -> None:
        """Drops what the task remembers of the model's outputs, because the model may have changed."""

    def prepare(self, example: Example) -> Requests[None]:
        """Asks for whatever `encode` would have to wait for, so that the waits of many examples overlap."""
        yield from ()

    def encode(self, example: Example, unit: UnitKind | None, long: Long) -> Encoded:
        """Returns the example's tokens, units and labels."""
        tokenized = self.tokenized(example, self.texts_of(example), long or self.long)
        return Encoded.of(self.encoder, example, tokenized, unit)

    def texts_of(self, example: Example) -> list[str]:
        """Returns the texts that the model is to read, or raises InputError if it cannot read them."""
        if example.is_list and not self.reads_lists:
            raise InputError(
                f"A {self.model_kind} reads no list of documents or messages. Give it a text, or use a "
                "language model."
            )
        texts, most = checked_input(example), None if example.is_list else self.most_segments
        if most == 1 and len(texts) > 1:
            raise InputError(f"A {self.model_kind} reads one text. Drop the second, or join the two.")
        if most is not None and len(texts) > most:
            raise InputError(f"A {self.model_kind} reads at most {most} texts. Join some of them.")
        return texts

    def tokenized(self, example: Example, texts: list[str], long: Long) -> Tokenized:
        """Returns the tokens of the example, whose `texts` are checked, and the rows that the model reads."""
        raise NotImplementedError

    def forward(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        """Runs the model on its keyword arguments, and returns equally many outputs for each row.

        The batch's marks are those that `encode` gave, and stay with their tokens when others are deleted.
        Its gates already act on attention. The task gates whatever else leads from a token to the output.
        """
        raise NotImplementedError


class Loaded(NamedTuple):
    """A model with its task, which a back end is to run."""

    task: Task
    owner: Owner | None  # None for a copy of a model that has been checked already
    name: str
    warnings: Iterable[str] = ()
    refresh: Callable[[], object] | None = None  # updates a copy of a live model from the original
    is_private: bool = False  # whether whyword has loaded it, so that nothing else can change its weights
    in_bfloat16: bool = False  # whether the float32 model's layers are to multiply in bfloat16

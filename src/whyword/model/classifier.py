"""A model and its task, checked and ready to be explained."""

import copy
import hashlib
import json
from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from whyword import defaults
from whyword.errors import InputError, UnsupportedError
from whyword.model.borrowing import plain_torch
from whyword.model.checks import Checks, exact_products, is_quantised, reporting_failures_of
from whyword.model.devices import default_budget
from whyword.model.engine import Engine
from whyword.model.function_calls import FunctionCalls
from whyword.model.head import Head
from whyword.model.requests import Batch, Scope
from whyword.model.scheduler import Answering
from whyword.model.stock import Stock
from whyword.model.task import Capability, Task
from whyword.model.vocabulary import Vocabulary

_TEXTS_IN_A_CALL = 64


class Classifier:
    """A model of any task that `whyword.load` has checked.

    Its public attributes are `name`, `labels`, `max_tokens`, `device` and `backend`.
    """

    engine: Answering

    def __init__(self, task: Task, name: str, fast: bool, token_budget: int | None) -> None:
        self.name, self.task, self._model, self._is_fast = name, task, task.model, fast
        self.refresh: Callable[[], object] | None = None  # updates a copy of a live model from the original
        self.warnings = list(task.warnings)  # about the model, for each of its explanations
        self.trials: dict[
            object, UnsupportedError | None
        ] = {}  # for each method that was tried, why it failed
        self.offers: frozenset[Capability] = frozenset({"values"})
        self._fast = None
        if self.is_function:
            self.architecture = "function"
            assert task.head is not None
            self.engine = FunctionCalls(self._model, task.head, token_budget or _TEXTS_IN_A_CALL)
            return
        self.architecture = type(getattr(self._model, "wrapped", self._model)).__name__
        with exact_products(), reporting_failures_of(self._model):
            checks = Checks(task, self.vocabulary())
            outputs, pads = checks.count_outputs(), checks.ignores_padding()
            task.reads_one_token = task.pools and checks.reads_one_token()
            self._fast, reuses = checks.fast_encoder() if fast else None, fast and checks.reuses_prefixes()
        self._stock = Stock(task, uses_onednn=fast and task.uses_onednn)
        if is_quantised(self._model):
            # Its layers are scaled by the whole batch's activations, so each row has to run alone.
            self.architecture, token_budget = f"quantised {self.architecture}", 1
        else:
            self.offers |= {"gradients", "attention"}
        budget = token_budget or default_budget(self._model, self.device)
        self.engine = Engine(self._network, outputs, budget, pads, reuses)

    @property
    def is_function(self) -> bool:
        return not isinstance(self._model, nn.Module)

    @property
    def head(self) -> Head | None:
        return self.task.head

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of the model's outputs. A model that answers has none."""
        return self.head.labels if self.head else ()

    @property
    def max_tokens(self) -> int | None:
        """The most tokens that the model reads, the template's included, or None without a limit."""
        return None if self.is_function else self.task.encoder.max_tokens

    @property
    def device(self) -> torch.device:
        return self.vocabulary().device

    @property
    def backend(self) -> Literal["fast", "stock"]:
        """Whether the fast encoder or the model's own forward pass runs."""
        return "fast" if self._fast is not None and self._fast.applies() else "stock"

    def forget(self) -> None:
        """Drops the outputs that are remembered. Each call of the library does, as the model may change."""
        self.task.forget()
        if self.refresh:
            self.refresh()
        if isinstance(self.engine, FunctionCalls):
            self.engine.known = {}

    def vocabulary(self) -> Vocabulary:
        if self.is_function:
            return Vocabulary(nn.Identity(), 0, {})
        return Vocabulary.of(self._model, self.task.encoder)

    def digest(self) -> str:
        """Returns the SHA-256 of the weights, config, tokenizer and options. A function has only options."""
        settings: list[Any] = []
        if not self.is_function:
            config, tokenizer = self._model.config.to_dict(), self.task.encoder.tokenizer
            settings = [
                {key: value for key, value in config.items() if not key.startswith(("_", "transformers_"))},
                json.loads(tokenizer.backend_tokenizer.to_str()) | {"truncation": None},
                self.max_tokens,
                tokenizer.truncation_side,
            ]
        if (options := self.task.options.given()) or self.task.name != defaults.TASK:
            settings += [self.task.name, options, None if self.is_function else tokenizer.chat_template]
        settings += self.task.identity()
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
        state = tree_leaves(list(getattr(self._model, "state_dict", dict)().values()))
        for tensor in filter(torch.is_tensor, state):
            plain = tensor.dequantize() if tensor.is_quantized else tensor.detach()
            digest.update(plain.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
        return digest.hexdigest()

    def scrambled(self, seed: int) -> "Classifier":
        """Returns a copy with the entries of each weight matrix shuffled, except the word embeddings."""
        if "gradients" not in self.offers:
            raise InputError(f"A {self.architecture} has no weights to shuffle. Drop weight_randomization.")
        with plain_torch(), torch.no_grad():
            model, generator = copy.deepcopy(self._model), torch.Generator().manual_seed(seed % 2**63)
            for weight in model.parameters():
                if weight.ndim > 1 and weight is not model.get_input_embeddings().weight:
                    order = torch.randperm(weight.numel(), generator=generator).to(weight.device)
                    weight.copy_(weight.flatten()[order].view_as(weight))
        with plain_torch():
            task = type(self.task)(model, self.task.encoder, self.task.options)
            return Classifier(task, self.name, self._is_fast, self.engine.token_budget)

    def __repr__(self) -> str:
        what = [self.task.name] * (self.task.name != defaults.TASK) + [f"labels {self.labels}"] * bool(
            self.labels
        )
        return f"<whyword.Classifier {self.name!r}: {', '.join(what)}, {self.device}, {self.backend}>"

    def _network(self, batch: Batch, scope: Scope | None = None, any_form: bool = False) -> Tensor:
        # The fast encoder's head reads the first token as it is, so that token's gate must be open.
        is_open = batch.log_gates is None or not batch.log_gates[:, 0].any()
        if (scope is None or any_form) and is_open and self._fast and self.backend == "fast":
            return self._fast(batch, scope)
        return self._stock(batch, scope)

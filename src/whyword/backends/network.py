"""The back end of a torch model, whose tokens, gradients and attention whyword can reach."""

import copy
import json
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, Literal, Self

import torch
from torch import Tensor
from torch.nn.modules.module import register_module_forward_hook

from whyword.model.classifier import Classifier
from whyword.model.network.borrowing import plain_torch
from whyword.model.network.checks import Checks, exact_products, is_quantised, reporting_failures_of
from whyword.model.network.devices import default_budget
from whyword.model.network.engine import Engine
from whyword.model.network.kernels import Kernels, multiplies_bfloat16_quickly
from whyword.model.network.owner import require_same_as_owner
from whyword.model.network.stock import Stock
from whyword.model.requests import Batch, Scope
from whyword.model.task import Loaded
from whyword.model.vocabulary import Vocabulary

_SLOW_IN_BFLOAT16 = "This processor has no instructions for bfloat16, so float32 would be faster. Drop dtype."


class TorchModel(Classifier):
    engine: Engine
    offers = frozenset({"values", "tokens"})
    quickest_unit = "token"

    def __init__(self, loaded: Loaded, fast: bool, token_budget: int | None) -> None:
        super().__init__(loaded, fast, token_budget)
        task, self._loaded = loaded.task, loaded._replace(owner=None)
        self._model, self._is_fast, self.max_tokens = task.model, fast, task.encoder.max_tokens
        self.architecture = type(getattr(self._model, "wrapped", self._model)).__name__
        with exact_products(), reporting_failures_of(self._model):
            self.is_half_precision = loaded.in_bfloat16 or self._model.dtype.itemsize < 4
            checks = Checks(task, self.vocabulary())
            outputs, pads = checks.count_outputs(), checks.ignores_padding()
            task.reads_one_token = task.pools and checks.reads_one_token()
            self._fast, task.has_cache = checks.fast_encoder() if fast else None, checks.reuses_prefixes()
        self._stock = Stock(task)
        if is_quantised(self._model):
            # Its layers are scaled by the whole batch's activations, so each row has to run alone.
            self.architecture, token_budget = f"quantised {self.architecture}", 1
        else:
            self.offers |= {"gradients", "attention"}
        if task.has_cache and task.traits.writes:
            self.offers |= {"cache"}
        budget = token_budget or default_budget(self._model, self.device)
        self.engine = Engine(self._network, outputs, budget, pads, fast and task.has_cache)
        if loaded.owner:
            require_same_as_owner(task, loaded.owner)
        # The kernels come last, so that their rounding blurs none of the checks.
        wants_kernels = fast or loaded.in_bfloat16
        self._kernels = (
            Kernels.of(self._model, loaded.is_private, loaded.in_bfloat16) if wants_kernels else None
        )
        task.kernels = self._kernels or task.kernels
        if loaded.in_bfloat16 and not multiplies_bfloat16_quickly(self.device):
            self.warnings.append(_SLOW_IN_BFLOAT16)

    @classmethod
    def runs(cls, model: object) -> bool:
        return isinstance(model, torch.nn.Module)

    @property
    def backend(self) -> Literal["fast", "stock"]:
        return "fast" if self._fast is not None and self._fast.applies() else "stock"

    def forget(self) -> None:
        super().forget()
        if self._loaded.refresh:
            self._loaded.refresh()

    def warm_up(self) -> None:
        if self._kernels:
            self._kernels.pack()

    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self._model, self.task.encoder)

    def interruptible(self, check: Callable[[], None]) -> AbstractContextManager[object]:
        """Checks on the way forward and on the way back, since a batch can take longer than a key press.

        The hook is global because a hook on one of the model's modules would turn the fast encoder off.
        """
        thread = threading.get_ident()

        def hook(_module: object, _inputs: object, output: object) -> None:
            if threading.get_ident() != thread:
                return
            check()
            with torch._C.DisableTorchFunction():  # a method's backward rules must see only the model's work
                if isinstance(output, torch.Tensor) and output.grad_fn is not None:
                    output.grad_fn.register_prehook(lambda _gradients: check())

        return register_module_forward_hook(hook)

    def reworded(self, prompt: str | None, system: str | None) -> Self:
        with plain_torch():
            other = super().reworded(prompt, system)
            # After another prompt, the classes may be other tokens, and need other rows.
            with exact_products():
                outputs = Checks(other.task, self.vocabulary()).count_outputs()
        other._stock = Stock(other.task)
        other.engine = replace(self.engine, network=other._network, outputs=outputs)
        return other

    def scrambled(self, seed: int) -> Classifier:
        if "gradients" not in self.offers:
            return super().scrambled(seed)
        with plain_torch(), torch.no_grad():
            model, generator = copy.deepcopy(self._model), torch.Generator().manual_seed(seed % 2**63)
            for weight in model.parameters():
                if weight.ndim > 1 and weight is not model.get_input_embeddings().weight:
                    order = torch.randperm(weight.numel(), generator=generator).to(weight.device)
                    weight.copy_(weight.flatten()[order].view_as(weight))
        with plain_torch():
            task = type(self.task)(model, self.task.encoder, self.task.options)
            loaded = Loaded(task, None, self.name, in_bfloat16=self._loaded.in_bfloat16, is_private=True)
            return TorchModel(loaded, self._is_fast, self.engine.token_budget)

    def _settings(self) -> tuple[list[Any], object]:
        config, tokenizer = self._model.config.to_dict(), self.task.encoder.tokenizer
        settings = [
            {key: value for key, value in config.items() if not key.startswith(("_", "transformers_"))},
            # Each call of the tokenizer sets its truncation and padding anew.
            json.loads(tokenizer.backend_tokenizer.to_str()) | {"truncation": None, "padding": None},
            self.max_tokens,
            tokenizer.truncation_side,
        ]
        return settings + ["bfloat16"] * self._loaded.in_bfloat16, tokenizer.chat_template

    def _network(self, batch: Batch, scope: Scope | None = None, any_form: bool = False) -> Tensor:
        # The fast encoder's head reads the first token as it is, so that token's gate must be open.
        is_open = batch.log_gates is None or not batch.log_gates[:, 0].any()
        with self.task.kernels:
            if (scope is None or any_form) and is_open and self._fast and self.backend == "fast":
                return self._fast(batch, scope, self._kernels)
            return self._stock(batch, scope)

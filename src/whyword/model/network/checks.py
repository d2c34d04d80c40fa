"""Numerical checks at load time: whatever whyword runs must give what the stock model gives."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from whyword.data.example import Example
from whyword.errors import InputError, first_line
from whyword.model.network.borrowing import frozen, sparse_attention
from whyword.model.network.fast import Fast
from whyword.model.network.gating import replacing_states
from whyword.model.network.stock import Stock, model_inputs
from whyword.model.requests import Batch, Prefix, join
from whyword.model.task import Task
from whyword.model.vocabulary import Vocabulary

_LOG = logging.getLogger("whyword")


class Checks:
    """Runs the model on a longer and a shorter sample text."""

    def __init__(self, task: Task, vocabulary: Vocabulary) -> None:
        def first_row(example: Example) -> Batch:
            encoded = task.encode(example, "token", "truncate")
            row = encoded.part(0) if encoded.parts else encoded
            return row.batch(slice(None), vocabulary.embed(row.ids[None]))

        self._model, self._stock = task.model, Stock(task)
        self._long, self._short = map(first_row, task.samples)

    @torch.no_grad()
    def count_outputs(self) -> int:
        """Returns the number of outputs in a row, after checking that the model's embeddings can be swapped.

        Swapping in a token's embedding must be the same as typing that token.
        """
        with frozen(self._model):
            expected = self._stock.task.forward(model_inputs(self._long), self._long)
        name = type(self._model).__name__
        if not expected.isfinite().all():
            raise InputError(f"{name} gives outputs that are not finite. Check its weights, or use float32.")
        other_ids = self._long.ids.clone()
        other_ids[0, 1:3] = other_ids[0, 3]
        if not self._close(self._stock(replace(self._long, ids=other_ids)), expected):
            raise InputError(
                f"{name} is not supported: its output is not a fixed function of its input embeddings. "
                "Pass a function that calls the model instead."
            )
        return expected.shape[1]

    def reads_one_token(self) -> bool:
        """Returns whether the head takes the state of one token after the first, as most decoders' do."""
        states: list[Tensor] = []

        def watched(hidden: Tensor) -> Tensor:
            states.append(hidden.detach().requires_grad_())
            return states[-1].clone()

        with suppress(Exception), replacing_states(self._model, watched):  # without gradients, no gate acts
            output = self._stock(self._long)[0, 0]
            slopes = torch.autograd.grad(output, states, materialize_grads=True)
            read = torch.cat(slopes).any(dim=-1).any(dim=0)
            return int(read.sum()) == 1 and not read[0]
        return False

    @torch.no_grad()
    def ignores_padding(self) -> bool:
        """Returns whether padding leaves the outputs as they are. It changes those of XLNet and FNet."""
        if self._model.dtype not in (torch.float32, torch.float64):
            return False  # rounding would hide the difference
        if sparse_attention(self._model) or _positions_follow_the_length(self._model):
            return False  # a batch's length decides what is computed
        return self._close(self._stock(join([self._long, self._short]))[1:], self._stock(self._short))

    @torch.no_grad()
    def reuses_prefixes(self) -> bool:
        """Returns whether the model is causal, and gives the same outputs after stored keys and values."""
        if not self._stock.task.is_causal or _positions_follow_the_length(self._model):
            return False
        prefix = Prefix(lambda: self._long, np.array([2]))
        with suppress(Exception):  # models with other kinds of cache, such as Mamba, fail in many ways
            return self._close(
                self._stock(replace(self._long, prefix=prefix, skipped=2)), self._stock(self._long)
            )
        return False

    def fast_encoder(self) -> Fast | None:
        """Returns the fast encoder, if it serves this model and matches its logits and gradients."""
        fast = Fast.of(self._model)
        if fast is None or not fast.applies():
            return None
        batch = join([self._long, self._short])
        ours, stock = _logits_and_gradient(fast, batch), _logits_and_gradient(self._stock, batch)
        if self._close(ours[0], stock[0]) and self._close(ours[1], stock[1], 1e-3):
            return fast
        _LOG.warning("The fast encoder does not match this model, so the slower stock model is used.")
        return None

    def _close(self, actual: Tensor, expected: Tensor, tolerance: float = 2e-5) -> bool:
        limit = max(tolerance, 4 * torch.finfo(self._model.dtype).eps) * expected.abs().max()
        return actual.shape == expected.shape and bool((actual - expected).abs().max() <= limit)


def is_quantised(model: nn.Module) -> bool:
    """Returns whether any layer is one of torch's integer layers, through which no gradient flows."""
    return any(".quantized" in type(module).__module__ for module in model.modules())


@contextmanager
def reporting_failures_of(model: nn.Module) -> Iterator[None]:
    """Turns any exception while a model is being set up and tried into an InputError."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each architecture fails in a way of its own
        raise InputError(
            f"{type(getattr(model, 'wrapped', model)).__name__} could not run on token ids alone "
            f"({first_line(error)}). Check that the tokenizer is the model's own, or pass a function that "
            "calls the model."
        ) from error


@contextmanager
def exact_products() -> Iterator[None]:
    """Turns off TF32 and its like, whose rounding would fail every comparison."""
    backends: list[Any] = [torch.backends.cuda.matmul, torch.backends.mkldnn.matmul]  # type: ignore[attr-defined]
    with ExitStack() as stack:
        if {"tf32", "bf16"} & {backend.fp32_precision for backend in backends}:
            for backend in backends:
                stack.callback(setattr, backend, "fp32_precision", backend.fp32_precision)
            with suppress(RuntimeError):  # it has no value if the user has set a backend's own
                stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            torch.set_float32_matmul_precision("highest")
        yield


def _positions_follow_the_length(model: Any) -> bool:
    """Returns whether rotary positions change past some length, as in LongRoPE. No short text shows it."""
    config = model.config.get_text_config()
    rope = str(getattr(config, "rope_parameters", None))
    return any(sign in rope for sign in ("long_factor", "long_mscale", "dynamic"))


def _logits_and_gradient(network: Fast | Stock, batch: Batch) -> tuple[Tensor, Tensor]:
    embeddings = batch.embeddings.clone().requires_grad_()
    logits = network(replace(batch, embeddings=embeddings))
    return logits.detach(), torch.autograd.grad(logits[:, 0].sum(), embeddings)[0]

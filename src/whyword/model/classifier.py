"""A model and its tokenizer, checked and ready to be explained."""

import copy
import hashlib
import json
from typing import Any, Literal

import torch
from torch import Tensor

from whyword.errors import InputError, first_line
from whyword.model.borrowing import plain_torch
from whyword.model.checks import Checks
from whyword.model.devices import default_budget
from whyword.model.encoding import Encoder
from whyword.model.engine import Engine
from whyword.model.head import Head
from whyword.model.requests import Batch, Scope
from whyword.model.stock import Stock
from whyword.model.task import Task
from whyword.model.vocabulary import Vocabulary


class Classifier:
    """A model that `whyword.load` has checked.

    Its public attributes are `name`, `labels`, `max_tokens`, `device` and `backend`.
    """

    def __init__(
        self, model: Any, tokenizer: Any, task: type[Task], name: str, fast: bool, token_budget: int | None
    ) -> None:
        self.name = name
        self.architecture = type(model).__name__
        self.compatible: set[object] = set()  # the methods that have passed their trial run
        self._model = model
        try:
            self.encoder = Encoder.of(model, tokenizer)
            self.task = task(model, self.encoder)
            checks = Checks(self.task, self.vocabulary())
            outputs, pads = checks.count_outputs(), checks.ignores_padding()
        except InputError:
            raise
        except Exception as error:  # each architecture fails in a way of its own
            raise InputError(
                f"{type(model).__name__} could not run on token ids alone ({first_line(error)}). "
                "Check that the tokenizer is the model's own, or use a classifier of another architecture."
            ) from error
        self._stock, self._fast = Stock(self.task), checks.fast_encoder() if fast else None
        self.engine = Engine(self._network, outputs, token_budget or default_budget(model, self.device), pads)

    @property
    def head(self) -> Head | None:
        return self.task.head

    @property
    def labels(self) -> tuple[str, ...]:
        return self.head.labels if self.head else ()

    @property
    def max_tokens(self) -> int | None:
        """The most tokens that the model reads, the template's included, or None without a limit."""
        return self.encoder.max_tokens

    @property
    def device(self) -> torch.device:
        return self.vocabulary().device

    @property
    def backend(self) -> Literal["fast", "stock"]:
        """Whether the fast encoder or the model's own forward pass runs."""
        return "fast" if self._fast is not None and self._fast.applies() else "stock"

    def vocabulary(self) -> Vocabulary:
        tokenizer, size = self.encoder.tokenizer, self.encoder.vocabulary_size
        ids = {
            "mask": tokenizer.mask_token_id,
            "unk": tokenizer.unk_token_id,
            "pad": tokenizer.pad_token_id,
            "start": tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id,
        }
        special = {name: id_ for name, id_ in ids.items() if id_ is not None and id_ < size}
        return Vocabulary(self._model.get_input_embeddings(), size, special)

    def digest(self) -> str:
        """Returns the SHA-256 of the weights, the config and the tokenizer."""
        config = {
            k: v for k, v in self._model.config.to_dict().items() if not k.startswith(("_", "transformers_"))
        }
        tokenizer = json.loads(self.encoder.tokenizer.backend_tokenizer.to_str()) | {"truncation": None}
        settings = [config, tokenizer, self.max_tokens, self.encoder.tokenizer.truncation_side]
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
        for tensor in self._model.state_dict().values():
            digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
        return digest.hexdigest()

    def scrambled(self, seed: int) -> "Classifier":
        """Returns a copy with the entries of each weight matrix shuffled, except the word embeddings."""
        with plain_torch(), torch.no_grad():
            model, generator = copy.deepcopy(self._model), torch.Generator().manual_seed(seed % 2**63)
            for weight in model.parameters():
                if weight.ndim > 1 and weight is not model.get_input_embeddings().weight:
                    order = torch.randperm(weight.numel(), generator=generator).to(weight.device)
                    weight.copy_(weight.flatten()[order].view_as(weight))
        with plain_torch():
            fast, budget = self._fast is not None, self.engine.token_budget
            return Classifier(model, self.encoder.tokenizer, type(self.task), self.name, fast, budget)

    def __repr__(self) -> str:
        return f"<whyword.Classifier {self.name!r}: labels {self.labels}, {self.device}, {self.backend}>"

    def _network(self, batch: Batch, scope: Scope | None = None, any_form: bool = False) -> Tensor:
        # The fast encoder's head reads the first token as it is, so that token's gate must be open.
        is_open = batch.log_gates is None or not batch.log_gates[:, 0].any()
        if (scope is None or any_form) and is_open and self._fast and self.backend == "fast":
            return self._fast(batch, scope)
        return self._stock(batch, scope)

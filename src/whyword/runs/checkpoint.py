"""A model as a command names it, in a form that can be sent to a worker."""

import hashlib
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeVar

from whyword.errors import ExplanationWarning, InputError, first_line
from whyword.served.address import is_address, origin_of

if TYPE_CHECKING:
    from whyword.model.classifier import Classifier

T = TypeVar("T")

_FOR_SERVERS, _FOR_LOCAL_MODELS = {"stand_in", "max_calls"}, {"dtype", "device", "token_budget"}


@dataclass(frozen=True)
class Checkpoint:
    """A model's name, the digest that a worker must find, and the keywords of `load`."""

    name: str
    digest: str = ""
    keywords: tuple[tuple[str, Any], ...] = ()

    @property
    def is_object(self) -> bool:
        """Whether the name is that of a Python object, whose code may change while its digest does not."""
        if is_address(self.name):
            return False
        return ":" in self.name and not Path(self.name).exists() and self.name[1:3] not in (":\\", ":/")

    def beside(self, name: str) -> "Checkpoint":
        """Returns a second model, with those keywords of this one that say what a model is asked.

        A server's key goes only to the same server.
        """
        dropped = {"revision", "subfolder", "tokenizer", "served_model"}
        if origin_of(name) != origin_of(self.name):
            dropped |= {"api_key_env"}
        if is_address(name) != is_address(self.name):
            dropped |= _FOR_LOCAL_MODELS if is_address(name) else _FOR_SERVERS
        return Checkpoint(name, keywords=tuple(pair for pair in self.keywords if pair[0] not in dropped))

    def code(self) -> str | None:
        """Returns a digest of the file that defines a Python object, once that is loaded."""
        module = self.name.rpartition(":")[0]
        loaded = sys.modules.get(Path(module).stem if module.endswith(".py") else module)
        file = getattr(loaded, "__file__", None) if self.is_object else None
        return file and hashlib.sha256(Path(file).read_bytes()).hexdigest()

    def load(self) -> "Classifier":
        """Loads a name, a folder or an address, or the object that `module:name` or `file.py:name` names."""
        # A command makes its Checkpoint before it needs torch.
        from whyword.model.classifier import Classifier
        from whyword.tasks.loading.api import load

        model = _imported(self.name) if self.is_object else self.name
        if isinstance(model, Classifier) and self.keywords:
            raise InputError(
                f"{self.name} is loaded already, so {self.keywords[0][0]} has no effect. Drop it."
            )
        with warnings.catch_warnings(action="ignore", category=ExplanationWarning):  # the records hold them
            classifier = model if isinstance(model, Classifier) else load(model, **dict(self.keywords))
        classifier.name = self.name
        return classifier

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls the function with the loaded model as its first argument. This is how a job gets a model."""
        return function(_load_in_job(self), *arguments)


@lru_cache(maxsize=1)
def _load_in_job(checkpoint: Checkpoint) -> "Classifier":
    """Loads the model and checks its digest. A worker keeps the last one for its next job."""
    classifier = checkpoint.load()
    if classifier.digest() != checkpoint.digest:
        raise InputError(
            f"{checkpoint.name!r} is not the model that this run began with. Restore it, on every worker."
        )
    return classifier


def _imported(name: str) -> Any:
    module, _, attribute = name.rpartition(":")
    path = Path(module).resolve() if module.endswith(".py") else None
    if (folder := str(Path.cwd() if path is None else path.parent)) not in sys.path:
        sys.path.insert(0, folder)
    try:
        return resolve_name(name if path is None else f"{path.stem}:{attribute}")
    except Exception as error:  # importing runs the user's code
        raise InputError(
            f"Cannot import {name!r} ({type(error).__name__}: {first_line(error):.200}). Write module:name, "
            "for a module that is installed or in this folder, or path/file.py:name."
        ) from error

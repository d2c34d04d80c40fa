"""The settings that all of a study's jobs share, and the loading of the user's own methods and metrics."""

import hashlib
import sys
from collections.abc import Container
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import regex

from whyword import methods, metrics
from whyword.attribution.settings import Settings
from whyword.errors import InputError, first_line
from whyword.metrics.base import Metric

_PLUGIN = regex.compile(r"([A-Za-z_][\w.]*):([A-Za-z_]\w*)")


@dataclass(frozen=True)
class StudySettings:
    as_thesis: bool
    unit: Any
    long: Any
    folder: Path  # that of the study's file, which may hold the user's methods and metrics

    def for_method(self, spec: str, seed: int) -> Settings:
        return Settings.of(self._imported(spec, methods.METHODS), None, self.unit, self.long, seed)

    def metric(self, spec: str) -> Metric:
        return metrics.resolve(self._imported(spec, metrics.METRICS))

    def code_of(self, spec: str, built_in: Container[str]) -> list[str]:
        """Returns a digest of the module of `module:Name` and of the Python files beside the study."""
        if self._imported(spec, built_in) is spec:
            return []
        module = getattr(sys.modules[spec.partition(":")[0]], "__file__", None)
        files = sorted({*self.folder.resolve().glob("*.py"), *([Path(module).resolve()] if module else ())})
        return [hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()]

    def _imported(self, spec: str, built_in: Container[str]) -> Any:
        """Returns the object that `module:Name` names. Any other spec is returned as it is."""
        found = _PLUGIN.fullmatch(spec)
        if not found or found[1] in built_in:
            return spec
        if str(self.folder) not in sys.path:
            sys.path.append(str(self.folder))
        try:
            named = getattr(import_module(found[1]), found[2])
            return named() if isinstance(named, type) else named
        except Exception as error:  # the user's own code
            raise InputError(
                f"Cannot load {spec!r} ({first_line(error)}). Put its module beside the study."
            ) from error

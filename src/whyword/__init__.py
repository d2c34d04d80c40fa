"""Shows which words made a text model decide as it did."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whyword.errors import ExplanationWarning, InputError
from whyword.records.comparison import Comparison
from whyword.records.explanation import Cost, Explanation, Unit
from whyword.records.record import Record

if TYPE_CHECKING:
    from whyword.attribution.api import explain, explain_many, predict
    from whyword.data.example import Example
    from whyword.diagnosis.api import audit
    from whyword.evaluation.api import compare
    from whyword.flips.api import flip
    from whyword.model.classifier import Classifier
    from whyword.records.audit import Audit
    from whyword.records.exports import to_frame
    from whyword.records.flips import Flips
    from whyword.records.reading import read
    from whyword.render.output import save
    from whyword.summaries.api import summarize
    from whyword.tasks.loading.api import load

__all__ = [
    "Audit",
    "Classifier",
    "Comparison",
    "Cost",
    "Example",
    "Explanation",
    "ExplanationWarning",
    "Flips",
    "InputError",
    "Unit",
    "audit",
    "compare",
    "explain",
    "explain_many",
    "flip",
    "load",
    "predict",
    "read",
    "save",
    "summarize",
    "to_frame",
]

# Imported on first use, because torch takes seconds and `whyword --help` has no need of it.
_LAZY = {
    "Audit": "whyword.records.audit",
    "Classifier": "whyword.model.classifier",
    "Example": "whyword.data.example",
    "Flips": "whyword.records.flips",
    "audit": "whyword.diagnosis.api",
    "compare": "whyword.evaluation.api",
    "explain": "whyword.attribution.api",
    "explain_many": "whyword.attribution.api",
    "flip": "whyword.flips.api",
    "load": "whyword.tasks.loading.api",
    "predict": "whyword.attribution.api",
    "read": "whyword.records.reading",
    "save": "whyword.render.output",
    "summarize": "whyword.summaries.api",
    "to_frame": "whyword.records.exports",
}


def _draw(record: Record, place: str) -> str:
    from whyword.render.pictures import draw

    return draw(record, place)


Record.draw = _draw

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'whyword' has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

"""Shows which words made a text model decide as it did."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whyword.errors import ExplanationWarning as ExplanationWarning
from whyword.errors import InputError as InputError
from whyword.records.comparison import Comparison as Comparison
from whyword.records.explanation import Cost as Cost
from whyword.records.explanation import Explanation as Explanation
from whyword.records.explanation import Unit as Unit
from whyword.records.record import Record

if TYPE_CHECKING:
    from whyword.attribution.api import explain as explain
    from whyword.attribution.api import explain_many as explain_many
    from whyword.attribution.api import predict as predict
    from whyword.data.example import Example as Example
    from whyword.diagnosis.api import audit as audit
    from whyword.evaluation.api import compare as compare
    from whyword.flips.api import flip as flip
    from whyword.influences.api import influence as influence
    from whyword.model.classifier import Classifier as Classifier
    from whyword.records.audit import Audit as Audit
    from whyword.records.exports import to_frame as to_frame
    from whyword.records.flips import Flips as Flips
    from whyword.records.influence import Influence as Influence
    from whyword.records.reading import read as read
    from whyword.render.output import save as save
    from whyword.summaries.api import summarize as summarize
    from whyword.tasks.loading.api import load as load

# Imported on first use, because torch takes seconds and `whyword --help` has no need of it.
_LAZY = {
    "Audit": "whyword.records.audit",
    "Classifier": "whyword.model.classifier",
    "Example": "whyword.data.example",
    "Flips": "whyword.records.flips",
    "Influence": "whyword.records.influence",
    "audit": "whyword.diagnosis.api",
    "compare": "whyword.evaluation.api",
    "explain": "whyword.attribution.api",
    "explain_many": "whyword.attribution.api",
    "flip": "whyword.flips.api",
    "influence": "whyword.influences.api",
    "load": "whyword.tasks.loading.api",
    "predict": "whyword.attribution.api",
    "read": "whyword.records.reading",
    "save": "whyword.render.output",
    "summarize": "whyword.summaries.api",
    "to_frame": "whyword.records.exports",
}


def _draw(record: Record, place: str) -> str:
    from whyword.render.pictures import draw as draw

    return draw(record, place)


Record.draw = _draw  # records show themselves, and yet know nothing of pictures

if not TYPE_CHECKING:
    __all__ = ["Comparison", "Cost", "Explanation", "ExplanationWarning", "InputError", "Unit", *_LAZY]

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'whyword' has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

"""The loaded model, and what a request can ask of it. Only the worker's thread calls these methods."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from whyword import methods
from whyword.attribution.compatibility import incompatibility
from whyword.attribution.explainer import Explainer, optional_keys
from whyword.attribution.settings import Settings
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.flips.fill import FillModel
from whyword.flips.request import FlipRequest
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.encoding import Encoded
from whyword.model.tokens import Long
from whyword.probe.multipart import probe_for
from whyword.records.explanation import Explanation
from whyword.records.flips import Flips
from whyword.records.method_specs import name_of
from whyword.render.formatting import shortened
from whyword.tasks.focus import locate, occurrences
from whyword.text.segments import Texts
from whyword.text.units import UnitKind
from whyword.web import bodies, limits
from whyword.web.inputs import notes_on_calls


class LiveModel:
    """Making one tries each method on the model.

    Attributes:
        description: The reply of `/api/model`.
        identity: A digest that is the same for this model at each start, and differs for another.
    """

    def __init__(
        self, classifier: Classifier, long: Long = None, fill_model: FillModel | None = None
    ) -> None:
        self.classifier, self.long, self.fill_model = classifier, long, fill_model
        self._texts: Texts | None = None
        default = Explainer(classifier, Settings.of(None, None, None, long, 0))
        # A model that shows no tokens shows no weights either, and two projects may give theirs one name.
        folder = None if "tokens" in classifier.offers else str(Path.cwd())
        marks = json.dumps([classifier.name, classifier.labels, classifier.digest(), folder])
        self.identity = hashlib.sha256(marks.encode()).hexdigest()
        self.description: dict[str, Any] = {
            "model": classifier.name,
            "task": classifier.traits.name,
            "labels": list(classifier.labels),
            "methods": [n for n, cls in methods.METHODS.items() if not incompatibility(classifier, cls())],
            "default_method": name_of(default.spec),
            "units": [u for u in get_args(UnitKind) if u != "token" or "tokens" in classifier.offers],
            "flips": classifier.head is None or classifier.head.decides,
            "fill_model": fill_model.name if fill_model else None,
            "warnings": default.warnings,
        }

    def turn_to(self, texts: Texts | None) -> None:
        """Forgets the outputs for other texts. So memory stays flat, and an answer is generated only once."""
        if texts is None or texts != self._texts:
            self.classifier.forget()
        self._texts = texts

    def predict(self, body: bodies.PredictBody) -> dict[str, Any]:
        """Returns those keys of an explanation's record that need no method, and a tagger's entities."""
        example, classifier = body.example(), self.classifier
        encoded = self._encoded(example, classifier.quickest_unit)
        logits = scheduler.result_of(classifier.engine, probe_for(encoded, classifier.vocabulary()).predict())
        probabilities = encoded.head.probabilities(logits).tolist()
        reply = {
            "probabilities": dict(zip(encoded.head.labels, probabilities, strict=True)),
            "warnings": list(encoded.warnings),
            **optional_keys(classifier, encoded, logits),
        }
        if classifier.traits.labels_a_word:
            found = classifier.task.subjects(replace(example, focus=None), self.long)
            reply["entities"] = [each.focus for each in found if each.focus]
        return reply

    def predict_for_page(self, body: bodies.PredictBody) -> dict[str, Any]:
        """Works like `predict`, but leaves out an answer or a focus that an edit has taken away.

        The reply's `unused` says for each such field why it was left out.
        """
        unused = self._lost_fields(example := body.example())
        reply = self.predict(body.model_copy(update=dict.fromkeys(unused)))
        return reply | {"unused": unused, "notes": notes_on_calls(example)}

    def _lost_fields(self, example: Example) -> dict[str, str]:
        traits, answer, focus = self.classifier.traits, example.answer, example.focus
        if traits.answers and not traits.writes and answer and not occurrences(answer.strip(), example.text):
            lost = f'The context does not hold "{shortened(answer.strip())}"'
            return {"answer": f"{lost}, so the model's own answer is explained."}
        if focus is None or not (traits.writes or traits.labels_a_word):
            return {}
        name, text, instead = "text", example.text, "the model chooses the word"
        if traits.writes:
            whole = self._encoded(replace(example, focus=None), self.classifier.quickest_unit)
            name, text, instead = "answer", whole.subject["answer"], "all of it is explained"
        try:
            locate(focus, text, name)
        except InputError:
            lost = f'"{shortened(focus)}"' if isinstance(focus, str) else "the chosen part"
            return {"focus": f"The {name} does not hold {lost}, so {instead}."}
        return {}

    def explain(self, body: bodies.ExplainBody) -> Explanation:
        example = body.example()
        settings = Settings.of(
            body.method, body.target, body.unit, self.long, body.seed, body.against, body.interactions
        )
        explainer = Explainer(self.classifier, replace(settings, by_sentence=body.by_sentence))
        probe = probe_for(self._encoded(example, body.unit), self.classifier.vocabulary())
        method = methods.resolve(explainer.spec).with_defaults(probe)
        players = int(probe.players(getattr(method, "players", "unit")).max(initial=0)) + 1
        if (passes := method.expected_passes(players)) > limits.MOST_PASSES:
            raise InputError(
                f"The method needs about {passes:,.0f} passes for this text, and the server allows "
                f"{limits.MOST_PASSES:,}. Use fewer samples, larger units, or the command line."
            )
        (result,) = explainer.many([example])
        if isinstance(result, InputError):
            raise result
        return result

    def flip(self, body: bodies.FlipBody) -> Flips:
        request = FlipRequest(body.example(), body.target, body.max_calls, body.top, self.long)
        return request.run(self.classifier, self.fill_model)

    def suggestions(self, word: bodies.WordBody) -> list[str]:
        """Returns the fill model's replacements for a word, or none without a fill model."""
        return self.fill_model.suggestions(word.text, word.start, word.end) if self.fill_model else []

    def _encoded(self, example: Example, unit: UnitKind | None) -> Encoded:
        self.turn_to(example.texts)
        self.classifier.task.require_use_for(answer=example.answer, focus=example.focus)
        return self.classifier.task.encode(example, unit, self.long)

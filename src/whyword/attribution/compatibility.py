"""Finds out which methods a model can serve, from what it offers and from a trial on a few words."""

import numpy as np

from whyword import methods
from whyword.errors import ModelError, UnsupportedError, first_line
from whyword.methods.base import Method
from whyword.methods.gradients import GradientTrial
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.network.borrowing import plain_torch
from whyword.probe.multipart import probe_for
from whyword.records.method_specs import name_of


def incompatibility(classifier: Classifier, method: Method) -> UnsupportedError | None:
    """Returns why the method cannot serve the model, or None if it can."""
    classifier = classifier.stand_in or classifier  # which the methods then run on
    if unmet := method.unmet_requirements(classifier.offers):
        return UnsupportedError(f"it gives no {' or '.join(sorted(unmet))}")
    trial = method.compatibility_check()
    # The fast encoder's gradients have been checked already.
    if trial is None and "gradients" in method.requirements and classifier.backend != "fast":
        trial = GradientTrial()
    if trial is not None and trial not in classifier.trials:
        classifier.trials[trial] = _tried(classifier, trial)
    return classifier.trials.get(trial)


def refusal(classifier: Classifier, method: Method, why: UnsupportedError) -> str:
    """Returns the sentence that says why the method cannot serve the model."""
    name = name_of(methods.spec_of(method))
    return f"{name} cannot explain this {(classifier.stand_in or classifier).architecture}: {why.cause}."


def able_methods(classifier: Classifier) -> list[str]:
    """Returns the names of the methods that can serve the model."""
    return [name for name, cls in methods.METHODS.items() if incompatibility(classifier, cls()) is None]


def _tried(classifier: Classifier, trial: Method) -> UnsupportedError | None:
    with plain_torch():
        encoded = classifier.task.encode(classifier.task.samples[1], "word", "truncate")
    job = trial(probe_for(encoded, classifier.vocabulary(), 0), np.random.default_rng(0))
    try:
        ((result, _),) = scheduler.run(classifier.engine, [job])
    except (IndexError, RuntimeError, ValueError) as error:  # the model's maps have an unknown shape
        return UnsupportedError(first_line(error))
    if isinstance(result, ModelError):
        return UnsupportedError(f"the model fails under it ({result.cause})")
    return result if isinstance(result, UnsupportedError) else None

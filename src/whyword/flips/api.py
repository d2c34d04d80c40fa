"""`flip`, the library's function from a text to the fewest edits that change its prediction."""

import warnings
from typing import Any

from whyword.data.example import Example
from whyword.errors import ExplanationWarning
from whyword.flips.request import FlipRequest
from whyword.model.classifier import Classifier
from whyword.model.tokens import Long
from whyword.records.flips import TOP, Flips


def flip(
    classifier: Classifier,
    text: str,
    *,
    text_pair: str | None = None,
    target: str | int | None = None,
    fill_model: Any = None,
    max_calls: int | None = None,
    focus: str | tuple[int, int] | None = None,
    top: int = TOP,
    long: Long = None,
) -> Flips:
    """Finds the fewest edits of single words that change the model's label, tag or answer.

    The model has confirmed each flip on its edited text, and each needs all of its edits.

    Args:
        classifier: What `whyword.load` returned.
        text: The text, or the context for a model that answers.
        text_pair: The second text or the question, for a model that reads two. It is edited too.
        target: The label to reach, by name or number. By default any change counts.
        fill_model: A masked language model that suggests replacements: a hub name, a folder, a fill-mask
            pipeline or a (model, tokenizer) tuple. Without one, words are only deleted.
        max_calls: The most times that the model may run on a text, forward or backward. By default 100.
            A function never gets more than the `max_calls` that it was loaded with.
        focus: For a token classifier, the word whose tag is to change, or its (start, end) span.
        top: The most flips to return.
        long: As in `explain`.

    Raises:
        InputError: The text or a setting cannot be used, or the model gives only a score.
    """
    request = FlipRequest(Example(text, text_pair=text_pair, focus=focus), target, max_calls, top, long)
    flips = request.run(classifier, fill_model)
    for message in flips.warnings:
        warnings.warn(message, ExplanationWarning, stacklevel=2)
    return flips

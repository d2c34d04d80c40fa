"""`influence`, the library's function from a prediction to the training rows behind it."""

import warnings
from collections.abc import Mapping

from whyword.attribution.explainer import require_classifier
from whyword.attribution.settings import Settings
from whyword.attribution.tally import Tally
from whyword.data.given import Examples, Texts, examples_of
from whyword.data.tables.layout import Layout
from whyword.errors import ExplanationWarning, InputError, require_at_least
from whyword.influences.query import Query, training_data
from whyword.model.classifier import Classifier
from whyword.model.tokens import Long
from whyword.records.influence import TOP, Influence


def influence(
    model: Classifier,
    texts: Texts,
    train_data: Examples,
    target: str | int | None = None,
    top: int | None = TOP,
    *,
    labels: Mapping[str, str] | None = None,
    text_column: str | None = None,
    pair_column: str | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    long: Long = None,
) -> list[Influence]:
    """Finds the training rows that most raised and most lowered each text's prediction.

    The first call for a model and its rows builds an index in the user's cache, and later ones reuse it.

    Args:
        model: What `whyword.load` returned, for a classifier with gradients.
        texts: Texts, (text, text_pair) tuples or `Example`s. There is one record for each.
        train_data: The rows that the model was trained on, in any form that `audit` takes.
        target: The label to ask about, by name or number. By default each text's most probable one.
        top: How many rows to keep at each end of the ranking. None keeps every row.
        labels: The model's name for each label that the training data names differently.
        text_column, pair_column, label_column, id_column: The training table's columns, if need be.
        long: As in `explain`, for the texts and the training rows alike.

    Raises:
        InputError: The model has no gradients, or a setting, the training data or a text cannot be used.
    """
    require_classifier(model)
    require_at_least(1, top=top)
    settings = Settings.of(None, target, "word", long, 0)
    examples = list(examples_of([texts] if isinstance(texts, str) else texts, None, "influence"))
    layout = Layout(
        text_column=text_column, pair_column=pair_column, label_column=label_column, id_column=id_column
    )
    model.forget()
    query = Query(model, training_data(train_data, layout), settings, labels or {})
    found, tally = list(query.ask(examples, top)), Tally(notes=list(query.warnings))
    for position, record in enumerate(found):
        if record.error:
            raise InputError(f"Text {position}: {record.error}")
        for message in record.warnings:
            if message not in query.warnings:
                tally.warn("Warning", f"Text {position}: {message}")
    for message in tally.warnings():
        warnings.warn(message, ExplanationWarning, stacklevel=2)
    return found

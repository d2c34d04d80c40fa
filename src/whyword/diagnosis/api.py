"""`audit`, the library's function from a model and its data to a report."""

import warnings
from collections.abc import Iterable, Mapping

from whyword.attribution.explainer import require_classifier
from whyword.attribution.settings import Settings
from whyword.data.given import Examples
from whyword.data.tables.layout import Layout
from whyword.diagnosis.calls import Calls
from whyword.diagnosis.logs.reading import read_audited
from whyword.diagnosis.request import AuditRequest, read_training
from whyword.diagnosis.run import run
from whyword.errors import ExplanationWarning
from whyword.model.classifier import Classifier
from whyword.model.tokens import Long
from whyword.records.audit import Audit


def audit(
    classifier: Classifier,
    data: Examples,
    *,
    versus: Classifier | None = None,
    train_data: Examples | None = None,
    slice_columns: str | Iterable[str] | None = None,
    keep_columns: str | Iterable[str] = (),
    prompt_only: bool = False,
    limit: int | None = None,
    labels: Mapping[str, str] | None = None,
    text_column: str | None = None,
    pair_column: str | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    answer_column: str | None = None,
    split: str | None = None,
    long: Long = None,
    seed: int = 0,
) -> Audit:
    """Finds where a model fails and what it leans on: errors, shortcuts, weak slices and brittleness.

    Args:
        classifier: What `whyword.load` returned, for a model that chooses among labels or writes answers.
            If it has a prompt or a system prompt, each instruction of those is tested too.
        data: A data frame, a Hugging Face Dataset, a file, `"KIND:PATH"` for a public data set, or a list of
            `Example`s, dictionaries or texts. Without true labels, the checks that need them are left out.
        versus: A second model with the same labels, to compare row by row.
        train_data: The model's training data, in which to find the rows that taught each shortcut and the
            worst errors, and the rows that do most harm.
        slice_columns: The columns to look for weak slices in. By default all but the texts, ids and labels.
        keep_columns: Further columns whose cells the page may show, as it may those of `slice_columns`.
        prompt_only: Test only the instructions, which takes far fewer calls of the model.
        limit: Audit this many rows, drawn at random.
        labels: The model's name for each label that the data names differently.
        text_column, pair_column, label_column, id_column: A table's columns, if their names do not tell.
        answer_column: The column of a log's answers.
        split: The split of a public data set.
        long, seed: As in `explain`.

    Raises:
        InputError: The model cannot be audited or answers no row, or a setting cannot be used.
    """
    settings = Settings.of(None, None, "word", long, seed)
    for each in [classifier] if versus is None else [classifier, versus]:
        require_classifier(each)
        each.forget()
    layout = Layout(
        text_column=text_column,
        pair_column=pair_column,
        label_column=label_column,
        id_column=id_column,
        answer_column=answer_column,
    )
    dataset = read_audited(data, split, layout)
    training = None if train_data is None else read_training(train_data, data, layout)
    request = AuditRequest(
        dataset, training, settings, slice_columns, keep_columns, limit, labels, prompt_only=prompt_only
    )
    report = run(request, Calls(classifier, settings), None if versus is None else Calls(versus, settings))
    for message in report.warnings:
        warnings.warn(message, ExplanationWarning, stacklevel=2)
    return report

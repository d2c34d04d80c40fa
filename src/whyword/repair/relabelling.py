"""Reads the labels that the user has filled in, in the exported table of suspect training rows."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.data.spellings import label_key
from whyword.data.tables import BadRow, open_table
from whyword.data.tables.cells.lookup import cell
from whyword.data.tables.layout import Layout
from whyword.errors import InputError, naming_in_errors, unknown
from whyword.evaluation.labels import match_labels
from whyword.model.head import Head
from whyword.records.text_digests import text_digest
from whyword.repair.training_file import Labels, TrainingFile

_COLUMN = "new_label"


def new_labels(path: str, training: TrainingFile, head: Head, given: Mapping[str, str]) -> dict[int, Labels]:
    """Returns the labels that change, as the training file names them, by the position of their row.

    A filled row must have the id and the text of a training row. So a table of audited rows is refused.
    """
    rows, found = defaultdict(list), dict[int, Labels]()
    for position, example in training.examples.items():
        rows[_key(example)].append(position)
    examples = list(training.examples.values())
    own = {label for example in examples for label in example.labels}
    for place, filled in _filled_rows(path):
        with naming_in_errors(f"{path}: {place}"):
            if (positions := rows.get(_key(filled))) is None:
                raise InputError(
                    f"No row of {training.name} has the id {filled.id!r:.40} and this text. Give the table "
                    "that audit --suspects wrote for this training file, and edit only its new_label."
                )
            written = filled.written_labels if own.issuperset(filled.written_labels) else ()
            labels = tuple(_as_in_file(name, own, examples, head, given) for name in written or filled.labels)
            if head.kind == "softmax" and len(labels) != 1:
                raise InputError(
                    f"The model gives exactly one label, and {_COLUMN} has {len(labels)}. Keep one."
                )
            for position in positions:
                if set(found.setdefault(position, labels)) != set(labels):
                    raise InputError(
                        f"An earlier line gives the row {filled.id!r:.40} another label. Keep one."
                    )
    return {at: labels for at, labels in found.items() if set(labels) != set(training.examples[at].labels)}


def _filled_rows(path: str) -> list[tuple[str, Example]]:
    filled = []
    with open_table(
        path, Layout(text_column="text", id_column="id", label_column=_COLUMN), annotations=True
    ) as table:
        for row, example in zip(table.source.data(), table, strict=True):
            if isinstance(example, BadRow):  # it may hold a label, which must not be dropped
                raise InputError(f"{path}: {example.error}")
            if cell(row.cells, _COLUMN) is not None:
                filled.append((row.place, example))
    return filled


def _key(example: Example) -> tuple[str, str]:
    """A spreadsheet drops an id's leading zeros, and the export puts an apostrophe before a formula."""
    id_ = str(example.id).strip().lstrip("'")
    return id_.lstrip("0") if id_.isdecimal() else id_, text_digest(
        [text.lstrip("'") for text in example.texts]
    )


def _as_in_file(
    name: str, own: Collection[str], examples: Sequence[Example], head: Head, given: Mapping[str, str]
) -> str:
    """The table shows the model's names for the labels. The training file's own names are taken too."""
    alike = [label for label in own if label_key(label) == label_key(name)]
    is_the_models = label_key(name) in map(label_key, head.labels)
    if is_the_models and (given or not alike):
        outputs = match_labels(list({each.labels: each for each in examples}.values()), head, given, Tally())
        alike = sorted(label for label, output in outputs.items() if output == head.index(name))
    if not alike:
        raise unknown("label of the training file", name, sorted(own))
    return name if name in alike else alike[0]

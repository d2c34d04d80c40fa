"""Writes an audit's CSV tables: suspect labels and training rows to relabel, and the ids of a group."""

import json
from collections.abc import Iterable, Iterator

import regex

from whyword.errors import InputError
from whyword.records.audit import Audit
from whyword.render.formatting import csv_cell, csv_lines
from whyword.text.segments import NAMES, texts_in


def table(audit: Audit) -> str:
    """Returns the whole file. Raises InputError if the audit had no true labels."""
    if audit.suspects is None:
        raise InputError(
            "An audit's CSV lists the labels that may be wrong, and this data has no labels. "
            "Save it as .html or .json, or audit data with labels."
        )
    return "".join(lines(audit))


def lines(audit: Audit) -> Iterator[str]:
    """Yields the header, and then each suspect's row."""
    columns = NAMES[: max((len(texts_in(detail)) for detail in audit.details), default=1)]
    # Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
    yield f"\ufeffid,{','.join(columns)},label,suggested_label,confidence,new_label\r\n"
    for suspect in audit.suspects or ():
        detail = audit.details[suspect["example"]]
        texts = map(detail.get, columns)
        labels = (_labels(each, audit.multi_label) for each in (detail["labels"] or [], suspect["suggested"]))
        yield csv_lines([[detail["id"], *texts, *labels, round(suspect["confidence"], 4), None]])


def training_table(audit: Audit) -> str:
    return "".join(training_lines(audit))


def training_lines(audit: Audit) -> Iterator[str]:
    """Yields the header, and then each suspect training row, as `repair` reads them."""
    suspects = audit.training["suspects"] if audit.training else []
    columns = NAMES[: max((len(texts_in(each)) for each in suspects), default=1)]
    yield f"\ufeffid,{','.join(columns)},label,suggested_label,harm,errors,new_label\r\n"
    for each in suspects:
        labels = (_labels(each[key], audit.multi_label) for key in ("labels", "suggested"))
        figures = float(f"{each['harm']:.4g}"), each["errors"]
        yield csv_lines([[each["id"], *map(each.get, columns), *labels, *figures, None]])


def of_ids(ids: Iterable[str | int]) -> str:
    return "\ufeffid\r\n" + csv_lines([each] for each in ids)


def _labels(labels: list[str], multi_label: bool) -> str | int:
    """Returns a cell that the table reader takes for the same labels.

    One label stands alone, unless the reader would split it or the guard against formulas would alter it.
    """
    if len(labels) == 1 and not multi_label:
        (label,) = labels
        if regex.fullmatch(r"-[1-9][0-9]{0,8}", label):
            return int(label)
        if csv_cell(label) == label and not regex.search(r"#|^\s*\[", label):
            return label
    return json.dumps(labels, ensure_ascii=False)

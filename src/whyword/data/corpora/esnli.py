"""Reads e-SNLI (Camburu et al. 2018): SNLI's sentence pairs with the words that annotators marked."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from whyword.data.archives import Files
from whyword.data.corpora import splits
from whyword.data.corpora.tokens import joined, majority, runs
from whyword.data.example import Dataset, Example
from whyword.data.tables.layout import Layout
from whyword.errors import InputError, unknown

_COLUMNS = "pairID", "gold_label", "Sentence1", "Sentence2", "Sentence1_marked_1", "Sentence2_marked_1"
_LABELS = "entailment", "neutral", "contradiction"


def read(path: Path, split: str | None, encoding: str | None = None) -> Dataset:
    files = Files(path, lambda name: name.lower().endswith(".csv"), encoding)
    if not files.paths:
        raise InputError(f"{str(path)!r} has no CSV file. Give esnli_test.csv, or the folder that holds it.")
    split = splits.chosen(split, {splits.named_in(name) for name in files.paths}, path)
    data = Dataset([], f"e-SNLI {split or path.name}".strip(), notes=files.notes)
    for name in (name for name in files.paths if splits.named_in(name) == split):
        for row in files.rows(name, _COLUMNS, Layout(encoding=encoding)):
            try:
                if (cells := row.checked())["goldlabel"] == "-":
                    data.skipped["no_majority_label"] += 1
                else:
                    data.examples.append(_example(cells))
            except InputError as error:
                data.failures.append(f"{row.place}: {error}")
    return data


def _example(row: Mapping[str, Any]) -> Example:
    label = row["goldlabel"].lower()
    if label not in _LABELS:
        raise unknown("label", label, _LABELS)
    # The Highlighted columns are not read: a spreadsheet took many for dates, so 4,5,6 became 4,5,2006.
    annotators = [n for n in "123" if row.get(f"sentence1marked{n}") or row.get(f"sentence2marked{n}")]
    texts, words, rationale = [], [], []
    for segment, column in enumerate(("sentence1", "sentence2")):
        tokens = row[column].split()
        copies = [(row.get(f"{column}marked{n}") or row[column]).split() for n in annotators]
        if not tokens:
            raise InputError(f"{column.title()} is empty. Fill it in, or remove the row.")
        if any(len(copy) != len(tokens) for copy in copies):
            raise InputError(f"{column.title()} and its marked copy differ in length. Make them agree.")
        votes = [[m.count("*") > t.count("*") for m, t in zip(copy, tokens, strict=True)] for copy in copies]
        text, spans = joined(tokens, segment)
        texts.append(text)
        words += spans
        rationale += runs(spans, majority(votes)) if votes else []
    return Example.of(texts, id=row["pairid"], labels=[label], words=words, rationale=rationale)

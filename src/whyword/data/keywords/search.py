"""Builds the report of `whyword keywords` from a PMI table, labelled texts or both."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import isfinite
from pathlib import Path

import numpy as np

from whyword.data import sources
from whyword.data.archives import one_file
from whyword.data.example import Dataset, Example
from whyword.data.keywords import pmi
from whyword.data.keywords.loading import read_classes
from whyword.data.keywords.stems import stems
from whyword.data.tables.cells.lookup import cell
from whyword.data.tables.cells.values import as_labels, as_list
from whyword.data.tables.columns.choice import by_flag
from whyword.data.tables.layout import Layout
from whyword.data.tables.rows import Row
from whyword.data.tables.table import open_table
from whyword.errors import InputError, listed
from whyword.records.keyword_report import Instances, KeywordReport, KeywordStatistics
from whyword.text import units

_PERCENTILES = range(50, 100, 5)


@dataclass(frozen=True)
class Search:
    """The options of `whyword keywords`. `layout` describes the data or, without data, the table."""

    table: Path | None
    classes: Path | None
    data: str | None
    split: str | None
    keyword_column: str | None
    min_pmi: float
    min_count: int | None
    language: str | None
    layout: Layout

    def __post_init__(self) -> None:
        if self.table is None and self.data is None:
            raise InputError("There is nothing to take keywords from. Give --table PMI.csv or --data PATH.")
        if not isfinite(self.min_pmi):
            raise InputError(f"--min-pmi {self.min_pmi} is no threshold. Give a number such as 2.0.")
        if self.min_count is not None and self.min_count < 1:
            raise InputError(f"--min-count {self.min_count} is below 1. Give 1 or more.")
        if self.data is None and (self.split is not None or self.layout.named_columns()):
            raise InputError("--split and the column flags describe --data. Add it, or drop them.")
        if self.keyword_column is not None and (self.table or sources.parse(self.data or "")[0]):
            raise InputError("--keyword-column is for --data with your own table, and no --table. Drop it.")
        stems([], self._language)  # refuses an unknown language before the data is read

    @property
    def _language(self) -> str:
        known = None if self.data is None else sources.language_of(self.data)
        return (self.language or known or ("czech" if self.table else "english")).lower()

    def run(self) -> tuple[KeywordReport, list[str], Sequence[str]]:
        """Returns the report, notes for the user, and a message for each row that could not be read."""
        class_file = None if self.classes is None else one_file(self.classes)
        classes = None if class_file is None else read_classes(*class_file)
        dataset, given = self._dataset()
        texts = [(example.labels, _words(example)) for example in dataset.examples if example.labels]
        if self.data is not None and not texts:
            raise InputError(f"{dataset.name} has no labelled text. Name the labels with --label-column.")

        if self.table is not None:
            classes = classes or sorted({label for labels, _ in texts for label in labels}) or None
            layout = self.layout if self.data is None else Layout()
            files, name = one_file(self.table)
            found = pmi.from_table(files, name, self._language, layout, classes, self.min_count)
            dataset.notes += files.notes
        else:
            found = pmi.from_corpus(given or texts, self._language, self.min_count or pmi.MIN_COUNT, classes)
        if not any(found.pmi.values()):
            causes = ", ".join(f"{count:,} left out as {reason}" for reason, count in found.left_out.items())
            raise InputError(
                f"No pair of a class and a keyword was found ({causes or 'there are no keywords'}). "
                "Lower --min-count, or check that the classes match."
            )
        report = _report(found, self.min_pmi, texts)
        notes = [*dataset.notes, *self._notes(dataset, found, report)]
        return report, notes + (class_file[0].notes if class_file else []), dataset.failures

    def _dataset(self) -> tuple[Dataset, list[pmi.Document]]:
        if self.data is None:
            return Dataset([], ""), []
        path = sources.parse(self.data)[1]
        if self.keyword_column is None or path is None or self.split is not None:  # this refuses --split
            return sources.read_texts(self.data, self.split, self.layout), []
        return _read_with_keywords(path, self.layout, self.keyword_column)

    def _notes(self, data: Dataset, found: pmi.Associations, report: KeywordReport) -> Iterator[str]:
        skipped = {**data.skipped, "no_label": sum(not example.labels for example in data.examples)}
        if counts := [f"{count:,} ({why.replace('_', ' ')})" for why, count in skipped.items() if count]:
            yield f"Texts left out: {', '.join(counts)}."
        is_alone = not self.classes and not self.data
        if self.table and is_alone and self.table.with_name("classes.json").exists():
            yield "Every class is kept. To keep those of classes.json, name it with --classes."
        if without := {label for label, keywords in report.keywords.items() if not keywords}:
            highest = [max(found.pmi[label].values()) for label in without if found.pmi[label]]
            remedy = f" Their highest PMI is {max(highest):.2f}; lower --min-pmi." if highest else ""
            yield f"Classes with no keyword: {listed(sorted(without))}.{remedy}"


def _words(example: Example) -> list[str]:
    """Returns the example's words, without punctuation."""
    texts = example.texts
    spans = example.words or [(i, *span) for i, text in enumerate(texts) for span in units.words(text)]
    found = (texts[segment][start:end] for segment, start, end in spans)
    return [word for word in found if any(map(str.isalnum, word))]


def _read_with_keywords(path: Path, layout: Layout, column: str) -> tuple[Dataset, list[pmi.Document]]:
    """Returns the user's table, and each labelled text's labels with its keywords in `column`."""
    with open_table(path, layout, annotations=True) as table:
        column = by_flag(table.source, column, "--keyword-column") or column
        rows = zip(table, table.source.data(), strict=True)
        given = [(read.labels, _keywords_in(row, column)) for read, row in rows if isinstance(read, Example)]
        return table.dataset(), [(labels, keywords) for labels, keywords in given if labels]


def _keywords_in(row: Row, column: str) -> list[str]:
    value = cell(row.cells, column)
    try:
        if isinstance(value, str):
            value = as_list(value) if value.lstrip().startswith("[") else re.split(r"[,;|\n]", value)
        return as_labels(value)
    except InputError:
        raise InputError(
            f"{row.place} has keywords that cannot be read. Give a list, or words between commas."
        ) from None


def _report(found: pmi.Associations, min_pmi: float, texts: Iterable[pmi.Document]) -> KeywordReport:
    values = [bits for by_stem in found.pmi.values() for bits in by_stem.values()]
    percentiles = dict(zip(_PERCENTILES, np.percentile(values, _PERCENTILES).tolist(), strict=True))
    ranked, keywords_of = found.ranked(min_pmi), found.keywords(min_pmi).of
    counts = []
    for labels, words in texts:
        present = set(stems(words, found.language))
        counts += [len(present & keywords) for keywords in map(keywords_of, labels) if keywords is not None]
    instances = (
        Instances(len(counts), float(np.mean(counts)), np.bincount(counts).tolist()) if counts else None
    )
    pairs = sum(map(len, ranked.values()))
    statistics = KeywordStatistics(
        pairs, pairs / len(ranked), len(values), percentiles, found.left_out, instances
    )
    return KeywordReport(found.language, min_pmi, statistics, ranked)

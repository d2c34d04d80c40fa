"""Finds each label's keywords by pointwise mutual information, PMI (Bartička 2023, section 5.3.2)."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import inf, log2
from typing import Any

from whyword.data.archives import Files
from whyword.data.keywords.stems import Keywords, stems
from whyword.data.tables.layout import Layout
from whyword.errors import InputError, unknown

MIN_PMI = 2.0
MIN_COUNT = 5

Document = tuple[Sequence[str], Sequence[str]]  # its labels, and its words or keywords


@dataclass(frozen=True)
class Associations:
    """The PMI of each stem with each label."""

    language: str
    pmi: Mapping[str, Mapping[str, float]]  # by label, then stem; in bits
    left_out: Mapping[str, int]  # the number of label-keyword pairs left out, by reason

    def ranked(self, min_pmi: float) -> dict[str, list[str]]:
        """Returns each label's stems that reach `min_pmi`, the strongest first."""
        return {
            label: sorted((stem for stem in pmi if pmi[stem] >= min_pmi), key=lambda s: (-pmi[s], s))
            for label, pmi in sorted(self.pmi.items())
        }

    def keywords(self, min_pmi: float = MIN_PMI) -> Keywords:
        return Keywords(self.language, {label: frozenset(k) for label, k in self.ranked(min_pmi).items()})


def from_table(
    files: Files,
    name: str,
    language: str,
    layout: Layout,
    classes: Collection[str] | None = None,
    min_count: int | None = None,
) -> Associations:
    """Reads a table like the thesis's PMI.csv, whose PMI column is the plain ratio, not its logarithm.

    Categories match `classes` in any case, and are lower-cased without them.
    """
    spelling = {label.lower(): label for label in classes or ()}
    entries = []
    left_out: Counter[str] = Counter()
    needed = ["keyword", "category", "PMI", *(["joined_count"] if min_count else [])]
    for line in files.rows(name, needed, layout):
        row: Mapping[str, Any] = line.cells or {}
        where = line.place
        if line.error:
            raise InputError(f"{where}: {line.error}")
        if not row["category"] or not row["keyword"]:
            raise InputError(f"{where} has no category or no keyword. Fill it in, or remove the row.")
        label, ratio = row["category"].lower(), _positive_number(row["pmi"], where, "PMI")
        if classes is not None and label not in spelling:
            left_out["other_class"] += 1
        elif len(row["keyword"].split()) > 1:
            left_out["several_words"] += 1
        elif min_count and _positive_number(row["joinedcount"], where, "joined_count") < min_count:
            left_out["too_rare"] += 1
        else:
            entries.append((spelling.get(label, label), row["keyword"], log2(ratio)))

    pmi: dict[str, dict[str, float]] = {label: {} for label in spelling.values()}
    for (label, _, bits), stem in zip(entries, stems([e[1] for e in entries], language), strict=True):
        by_stem = pmi.setdefault(label, {})
        left_out["same_stem"] += stem in by_stem
        by_stem[stem] = max(bits, by_stem.get(stem, -inf))
    return Associations(language, pmi, +left_out)


def _positive_number(cell: str, where: str, column: str) -> float:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        value = 0
    if not 0 < value < inf:
        hint = ": the plain ratio, not its logarithm" if column == "PMI" else ""
        raise InputError(f"{where} has the {column} {cell!r:.40}. Give a number above zero{hint}.")
    return value


def from_corpus(
    documents: Sequence[Document],
    language: str,
    min_count: int = MIN_COUNT,
    classes: Collection[str] | None = None,
) -> Associations:
    """Computes PMI from counts of documents (the thesis's equation 5.3). A stem counts once in each."""
    label_counts, stem_counts, joint = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    phrases: set[tuple[str, str]] = set()
    for labels, keywords in documents:
        present = set(stems([word for word in keywords if len(word.split()) == 1], language))
        label_counts.update(set(labels))
        stem_counts.update(present)
        joint.update((label, stem) for label in set(labels) for stem in present)
        phrases.update((label, word) for label in labels for word in keywords if len(word.split()) > 1)

    if absent := sorted(set(classes or ()) - set(label_counts)):
        raise unknown("class", absent[0], sorted(label_counts))
    pmi: dict[str, dict[str, float]] = {label: {} for label in classes or label_counts}
    left_out = Counter(several_words=len(phrases))
    for (label, stem), count in joint.items():
        if label not in pmi:
            left_out["other_class"] += 1
        elif count < min_count:
            left_out["too_rare"] += 1
        else:
            pmi[label][stem] = log2(count * len(documents) / (label_counts[label] * stem_counts[stem]))
    return Associations(language, pmi, +left_out)

"""Reads the Czech Text Document Corpus (Král and Lenc 2018) as in Bartička 2023, section 5.1.2."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from whyword.data.archives import Files, one_file
from whyword.data.corpora import splits
from whyword.data.example import Dataset, Example
from whyword.data.keywords.loading import read_classes, with_keywords
from whyword.errors import InputError

LANGUAGE = "czech"

_CLASS_COUNT = 37
_CLASSES, _KEYWORDS = "classes.json", "PMI.csv"
_DOCUMENT = re.compile(r"(\d+)((?:_[^\W_]+)+)\.txt")
_LABEL = re.compile(r"[^\W\d][\w-]*")


def read(path: Path, split: str | None, encoding: str | None = None, *, keywords: bool = True) -> Dataset:
    """Reads one split. If `keywords` is true, the examples get the keywords of a PMI.csv beside the data."""
    files = Files(path, lambda name: name.lower().endswith((".txt", ".csv", _CLASSES)), encoding)
    failures: list[str] = []
    official = _read_official(files)
    parts = official or _read_lines(files, failures, split)
    split = splits.chosen(split, parts, path)

    notes = []
    if class_file := _in_or_beside(files, _CLASSES):
        classes = {name.lower() for name in read_classes(*class_file)}
        notes += class_file[0].notes
    else:
        classes = _most_frequent(parts.get("train") or parts[split])
        if "train" not in parts:
            notes.append(f"There is no {_CLASSES} and no train split, so classes are counted in these texts.")

    documents = parts[split]
    distinct = documents if official else _without_repeats(documents)
    examples, skipped = [], Counter(duplicate=len(documents) - len(distinct))
    for document in distinct:
        if document.text and (kept := [label for label in document.labels if label in classes]):
            examples.append(replace(document, labels=kept))
        else:
            skipped["only_rare_classes" if document.text else "empty"] += 1
    if rare := {label for document in documents for label in document.labels} - classes:
        notes.append(f"Labels outside the {len(classes)} classes are left out: {', '.join(sorted(rare))}.")

    table = _in_or_beside(files, _KEYWORDS) if keywords else None
    if keywords and not table:
        notes.append(f"There is no {_KEYWORDS} beside the data, so no ground truth. Name it with --keywords.")
    notes += [note for note in files.notes if note not in notes]
    dataset = Dataset(examples, f"CTDC {split or path.name}".strip(), skipped, failures, notes)
    return with_keywords(dataset, *table, LANGUAGE) if table and examples else dataset


def _read_official(files: Files) -> dict[str | None, list[Example]]:
    parts: dict[str | None, list[Example]] = defaultdict(list)
    for name in files.paths:
        if match := _DOCUMENT.fullmatch(PurePosixPath(name).name):
            folder = PurePosixPath(name).parent.name or files.path.resolve().name
            labels = tuple(dict.fromkeys(match[2].lower().split("_")[1:]))
            document = Example(files.text(name).strip(), id=match[1], labels=labels)
            parts["dev" if folder == "dev" else "train"].append(document)
    return parts


def _read_lines(files: Files, failures: list[str], split: str | None) -> dict[str | None, list[Example]]:
    others = _KEYWORDS.lower(), _CLASSES, "readme.txt", "license.txt"
    names = [name for name in files.paths if PurePosixPath(name).name.lower() not in others]
    wanted = splits.chosen(split, {splits.named_in(name) for name in names}, files.path)
    parts: dict[str | None, list[Example]] = defaultdict(list)
    for name in names:
        part = splits.named_in(name)
        for number, record in _join_continued(files.lines(name)) if part in (wanted, "train") else ():
            text, labels = _split_labels(record)
            if labels:
                parts[part].append(Example(text, id=f"{name}:{number}", labels=labels))
            elif part == wanted:
                failures.append(f"Line {number} of {name!r} ends in no label. Write it as text~label~label.")
    if wanted not in parts:
        raise InputError(
            f"{str(files.path)!r} has no CTDC documents. "
            "Give files named like 00046_kul_mag.txt, or a file of text~label~label lines."
        )
    return parts


def _join_continued(lines: Iterable[tuple[int, str]]) -> list[tuple[int, str]]:
    """Joins each text that continues on indented lines, of which only the last has the labels."""
    records: list[tuple[int, str]] = []
    for number, line in lines:
        if records and line[0].isspace() and not _split_labels(records[-1][1])[1]:
            records[-1] = records[-1][0], f"{records[-1][1]}\n{line}"
        else:
            records.append((number, line))
    return records


def _split_labels(line: str) -> tuple[str, tuple[str, ...]]:
    """Splits text~label~label. Labels are taken from the right, because a text may hold a tilde."""
    line = line.rstrip("~,; \t")  # a spreadsheet pads its rows, and quotes a line that it took for one cell
    if line.startswith('"') and line.endswith('"') and '"' not in line[1:-1].replace('""', ""):
        line = line[1:-1].replace('""', '"')
    fields = line.split("~")
    cut = len(fields)
    while cut > 1 and _LABEL.fullmatch(fields[cut - 1].strip()):
        cut -= 1
    return "~".join(fields[:cut]).strip(), tuple(dict.fromkeys(f.strip().lower() for f in fields[cut:]))


def _without_repeats(documents: Sequence[Example]) -> list[Example]:
    """Drops repeated documents, which would make confidence intervals too narrow."""
    first: dict[tuple[str, frozenset[str]], Example] = {}
    for document in documents:
        first.setdefault((document.text, frozenset(document.labels)), document)
    return list(first.values())


def _most_frequent(documents: Iterable[Example]) -> set[str]:
    counts = Counter(label for document in documents for label in document.labels)
    return set(sorted(counts, key=lambda label: (-counts[label], label))[:_CLASS_COUNT])


def _in_or_beside(files: Files, name: str) -> tuple[Files, str] | None:
    if inside := files.find(name):
        return files, inside
    neighbour = files.path.absolute().parent / name
    return one_file(neighbour, files.encoding) if neighbour.is_file() else None

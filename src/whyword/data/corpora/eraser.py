"""Reads the ERASER benchmark's sets (DeYoung et al. 2020), such as movie reviews (Zaidan et al. 2007)."""

import json
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from whyword.data.archives import Files, parsing
from whyword.data.corpora import splits
from whyword.data.corpora.tokens import joined, runs
from whyword.data.example import Dataset, Example
from whyword.errors import InputError, first_line

_FILES = {"train": "train.jsonl", "dev": "val.jsonl", "test": "test.jsonl"}
_REMEDY = "Give an archive such as movies.tar.gz, or the folder that it unpacks to."


def read(path: Path, split: str | None, encoding: str | None = None) -> Dataset:
    files = _files(path, encoding)
    names = {part: name for part, ending in _FILES.items() if (name := files.find(ending))}
    if not names or files.is_one_file:
        raise InputError(f"{str(path)!r} is not an ERASER data set. {_REMEDY}")
    split = splits.chosen(split, names, path) or ""
    folder = PurePosixPath(names[split]).parent
    with parsing("an ERASER data set", files.path):
        records = {part: [json.loads(line) for _, line in files.lines(name)] for part, name in names.items()}
        # A query that is the same in every record only names the task, so it is not a second text.
        paired = len({str(record.get("query")) for part in records.values() for record in part}) > 1
        document = _document_reader(files, folder)

    examples, failures, unplaced = [], [], 0
    for record in records[split]:
        try:
            evidence = [piece for group in record["evidences"] for piece in group]
            examples.append(_example(record, evidence, document, paired))
            unplaced += sum(piece["start_token"] < 0 for piece in evidence)
        except (LookupError, TypeError, ValueError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else first_line(error)
            failures.append(f"Annotation {record.get('annotation_id')!r} cannot be read: {cause}.")
    notes = [f"Pieces of evidence that give no position are left out: {unplaced}."] if unplaced else []
    notes += files.notes
    return Dataset(examples, f"ERASER {folder.name or path.name} {split}", failures=failures, notes=notes)


def _files(path: Path, encoding: str | None) -> Files:
    files = Files(path, lambda name: name.endswith((".jsonl", ".tar.gz")) or "/docs/" in f"/{name}", encoding)
    archives = [name for name in files.paths if name.endswith(".tar.gz")]
    if path.is_dir() and archives and not any(name.endswith(".jsonl") for name in files.paths):
        if len(archives) > 1:
            raise InputError(f"{str(path)!r} holds {', '.join(archives)}. Name one of them.")
        return _files(path / archives[0], encoding)
    return files


def _document_reader(files: Files, folder: PurePosixPath) -> Callable[[str], str]:
    if name := files.find("docs.jsonl"):
        records = (json.loads(line) for _, line in files.lines(name))
        return {record["docid"]: record["document"] for record in records}.__getitem__
    return lambda docid: files.text(f"{folder}/docs/{docid}".removeprefix("./"))


def _tokens(text: str) -> list[str]:
    """Splits a text as ERASER's own code does, since the evidence's positions count these tokens."""
    return [token for line in text.split("\n") for token in re.findall("[^ ]+", line.strip())]


def _example(
    record: dict[str, Any], evidence: list[dict[str, Any]], document: Callable[[str], str], paired: bool
) -> Example:
    named = record.get("docids") or [piece["docid"] for piece in evidence] or [record["annotation_id"]]
    docids = sorted(dict.fromkeys(named), key=lambda docid: docid.endswith("hypothesis"))
    segments = [_tokens(document(docid)) for docid in docids]
    if paired:
        query = record["query"]
        segments.append(_tokens(query) if isinstance(query, str) else query)
    if len(segments) > 2:
        raise ValueError(f"it has {len(segments)} texts, and a classifier reads two at most")

    marks = [[False] * len(tokens) for tokens in segments]
    for piece in evidence:
        if piece["start_token"] >= 0:
            segment = marks[docids.index(piece["docid"])]
            if piece["end_token"] > len(segment):
                raise ValueError("its evidence lies past the end of the document")
            for position in range(piece["start_token"], piece["end_token"]):
                segment[position] = True
    texts, words = zip(*(joined(tokens, index) for index, tokens in enumerate(segments)), strict=True)
    return Example(
        texts[0],
        text_pair=texts[1] if len(texts) > 1 else None,
        id=record["annotation_id"],
        labels=[record["classification"]],
        words=[word for spans in words for word in spans],
        rationale=[run for spans, marked in zip(words, marks, strict=True) for run in runs(spans, marked)],
    )

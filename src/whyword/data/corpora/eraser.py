"""Reads the ERASER benchmark's sets (DeYoung et al. 2020), such as movie reviews (Zaidan et al. 2007)."""

import json
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath
from typing import Any

from whyword.data.archives import Files, parsing
from whyword.data.corpora import splits
from whyword.data.corpora.tokens import joined
from whyword.data.example import Dataset, Example
from whyword.errors import InputError, first_line
from whyword.text.units import Span

_Reader = Callable[[str], list[str]]

_FILES = {"train": "train.jsonl", "dev": "val.jsonl", "test": "test.jsonl"}
_REMEDY = "Give an archive such as movies.tar.gz, or the folder that it unpacks to."


def read(path: Path, split: str | None, encoding: str | None = None, query_first: bool = False) -> Dataset:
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
        known, tokens_of = _document_reader(files, folder)
    query_segment = (0 if query_first else 1) if paired else None

    examples, failures, unplaced = [], [], 0
    for record in records[split]:
        try:
            evidence = [piece for group in record["evidences"] for piece in group]
            documents = {docid: tokens_of(docid) for docid in _docids(record, evidence, known)}
            examples.append(_example(record, evidence, documents, query_segment))
            unplaced += sum(not _has_position(piece) for piece in evidence)
        except (LookupError, TypeError, ValueError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else first_line(error)
            failures.append(f"Annotation {record.get('annotation_id')!r} cannot be read: {cause}.")
    notes = [f"Pieces of evidence that give no position are left out: {unplaced}."] if unplaced else []
    notes += files.notes
    title = f"ERASER {folder.name or path.name} {split}" + (", query first" if query_segment == 0 else "")
    return Dataset(examples, title, failures=failures, notes=notes)


def _files(path: Path, encoding: str | None) -> Files:
    files = Files(path, lambda name: name.endswith((".jsonl", ".tar.gz")) or "/docs/" in f"/{name}", encoding)
    archives = [name for name in files.paths if name.endswith(".tar.gz")]
    if path.is_dir() and archives and not any(name.endswith(".jsonl") for name in files.paths):
        if len(archives) > 1:
            raise InputError(f"{str(path)!r} holds {', '.join(archives)}. Name one of them.")
        return _files(path / archives[0], encoding)
    return files


def _document_reader(files: Files, folder: PurePosixPath) -> tuple[Collection[str], _Reader]:
    """Returns the ids of the documents, and a function that gives one document's tokens."""
    if name := files.find("docs.jsonl"):
        records = (json.loads(line) for _, line in files.lines(name))
        texts = {record["docid"]: record["document"] for record in records}
        return texts, lambda docid: _tokens(texts[docid])
    prefix = f"{folder}/docs/".removeprefix("./")
    docids = {name.removeprefix(prefix) for name in files.paths}
    return docids, lambda docid: list(filter(None, _tokens(files.text(prefix + docid))))


def _tokens(text: str) -> list[str]:
    """Splits a text as ERASER's own code does, since the evidence's positions count these tokens.

    A doubled space or a blank line gives an empty token. ERASER counts it in docs.jsonl, but not in docs/.
    """
    return [token for line in text.split("\n") for token in line.strip().split(" ")]


def _docids(record: dict[str, Any], evidence: list[dict[str, Any]], known: Collection[str]) -> list[str]:
    # An e-SNLI record does not list its two documents, and its evidence may name only one of them.
    pair = [f"{record['annotation_id']}_{part}" for part in ("premise", "hypothesis")]
    if all(docid in known for docid in pair):
        return pair
    named = record.get("docids") or [piece["docid"] for piece in evidence] or [record["annotation_id"]]
    return sorted(dict.fromkeys(named), key=lambda docid: docid.endswith("hypothesis"))


def _example(
    record: dict[str, Any],
    evidence: list[dict[str, Any]],
    documents: dict[str, list[str]],
    query_segment: int | None,
) -> Example:
    segments: list[tuple[str | None, list[str]]] = list(documents.items())
    if query_segment is not None:
        query = record["query"]
        segments.insert(query_segment, (None, _tokens(query) if isinstance(query, str) else query))
    if len(segments) > 2:
        raise ValueError(f"it has {len(segments)} texts, and a classifier reads two at most")

    texts, words = [], []
    places: dict[str | None, list[Span | None]] = {}  # each token's span, or None for an empty token
    for segment, (docid, tokens) in enumerate(segments):
        text, spans = joined(list(filter(None, tokens)), segment)
        texts.append(text)
        words += spans
        remaining = iter(spans)
        places[docid] = [next(remaining) if token else None for token in tokens]
    rationale = set()
    for piece in filter(_has_position, evidence):
        if piece["end_token"] > len(places[piece["docid"]]):
            raise ValueError("its evidence lies past the end of the document")
        if marked := list(filter(None, places[piece["docid"]][piece["start_token"] : piece["end_token"]])):
            rationale.add(marked[0]._replace(end=marked[-1].end))
    id_, labels, spans = record["annotation_id"], [record["classification"]], sorted(rationale)
    return Example.of(texts, id=id_, labels=labels, words=words, rationale=spans, query_segment=query_segment)


def _has_position(piece: dict[str, Any]) -> bool:
    return bool(0 <= piece["start_token"] < piece["end_token"])

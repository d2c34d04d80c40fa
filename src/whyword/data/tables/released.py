"""Finds the way in which release 0.1.0 read a table, so that a run that it began can be finished.

That release took no index for the ids, kept fastText's labels in the texts, chose the text column by name
before content, and knew two legacy encodings. A digest covers all these choices, so each is tried against it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

from whyword.data.tables import names
from whyword.data.tables.columns import matching
from whyword.data.tables.content import Content
from whyword.data.tables.formats import read_source
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers import plain
from whyword.data.tables.reading import Reading, content_of
from whyword.data.tables.rows import Source
from whyword.errors import InputError

_ENCODINGS = None, "cp1250", "cp1252", "utf-8"


def released_reading(path: Path, layout: Layout, annotations: bool, digest: str) -> Reading | None:
    """Returns the reading that has this digest, if the release could have made it with the same flags."""
    content = None
    for source in _sources(path, layout):
        content = content or content_of(path, source)
        for text in dict.fromkeys([layout.text_column, *_text_columns(source, layout)]):
            with suppress(InputError):
                reading = Reading.of(source, replace(layout, text_column=text), annotations)
                if reading.digest(content) == digest:
                    return replace(reading, notes=[_note(reading)])
    return None


def _sources(path: Path, layout: Layout) -> Iterator[Source]:
    encodings = [layout.encoding] if layout.encoding else _ENCODINGS
    formats = [layout.input_format] if layout.input_format or path.is_dir() else [None, "txt", "csv"]
    for encoding, format_ in product(encodings, formats):
        with suppress(InputError):
            if path.is_dir():
                yield plain.read_text_files(path, layout, legacy_encoding=encoding)
            else:
                source = read_source(path, replace(layout, encoding=encoding, input_format=format_))
                yield replace(source, index=None)
                if source.index == "1" and len(source.columns) == 2:  # a header such as ",opinion" was data
                    numbered = replace(layout, encoding=encoding, input_format=format_, text_column="2")
                    yield read_source(path, numbered)


def _text_columns(source: Source, layout: Layout) -> Sequence[str]:
    if layout.text_column is not None:
        return []
    flagged = matching(source.columns, names.given(layout))
    with_words = [c for c in source.columns if c not in flagged and Content.of(source.sample, c).words]
    return matching(source.columns, ["text"]) or matching(with_words, names.TEXT) or with_words


def _note(reading: Reading) -> str:
    settings, columns = reading.source.settings, reading.columns
    form = ", ".join(str(settings[key]) for key in ("format", "encoding") if key in settings)
    texts = "whole lines" if settings["format"] == "txt" else f"the column {columns.text!r}"
    ids = "the rows' positions" if columns.id is None else f"the column {columns.id!r}"
    return (
        f"The input is read as it was when this run began ({form}), with {texts} as the texts and {ids} as "
        "the ids. A new run would read it differently: to start one, choose another --output."
    )

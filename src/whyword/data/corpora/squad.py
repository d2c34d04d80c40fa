"""Reads questions in the format of SQuAD (Rajpurkar et al. 2016), 1.1 or 2.0, nested or flat."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from whyword.data.corpora.splits import FileFormat, chosen_file
from whyword.data.example import Dataset, Example
from whyword.data.tables.cells.lookup import cell
from whyword.data.tables.cells.values import as_answer, as_id, as_offset, as_text
from whyword.data.tables.layout import Layout
from whyword.data.tables.names import has_context_and_question, matching
from whyword.data.tables.readers.formats import read_source
from whyword.errors import InputError
from whyword.text.units import sentences

_LEVELS = "data", "paragraphs", "qas"  # the keys of the nested form's lists, from the outside in


def _fits(start: str) -> bool:
    """A flat file that also has a string under a usual name for texts is taken for the user's own table."""
    keys = re.findall(r'"(\w+)"\s*:\s*(?=(.))', start.lower())
    is_flat = has_context_and_question(key for key, first in keys if first == '"')
    return "answer_start" in dict(keys) and (is_flat or "qas" in dict(keys))


FORMAT = FileFormat("SQuAD", "jsonl?|ndjson|parquet", _fits)


def read(path: Path, split: str | None, encoding: str | None = None) -> Dataset:
    with chosen_file(FORMAT, path, split, encoding) as (file, data):
        # The two names tell a file with one flat row from an object that holds an array of rows.
        source = read_source(file, Layout(text_column="context", label_column="answers", encoding=encoding))
        if not matching(source.columns, (*_LEVELS, "answers")):
            raise InputError("It has neither 'paragraphs' nor 'answers'. Give a file in SQuAD's format.")
        questions = ((row, item) for row in source.data() for item in _questions(row.cells))
        for position, (row, item) in enumerate(questions):
            id_ = None
            try:
                row.checked()
                id_ = as_id(cell(item, "id"))
                if example := _example(item, str(position) if id_ is None else id_):
                    data.examples.append(example)
                else:
                    data.skipped["unanswerable"] += 1
            except InputError as error:
                question = "" if id_ is None else f", question {id_!r:.60}"
                data.failures.append(f"{row.place} of {data.name!r}{question}: {error}")
    data.notes += [note for note in source.notes if not note.startswith("The rows are those of the array")]
    return data


def _questions(item: object, context: object = None) -> Iterator[Mapping[str, object]]:
    """Yields the questions in an article, a paragraph or a flat row, each with its context."""
    members = item if isinstance(item, Mapping) else {}
    context = cell(members, "context") or context
    inner = next((found for key in _LEVELS if isinstance(found := cell(members, key), list)), None)
    if inner is None:
        yield {**members, "context": context}
    for each in inner or ():
        yield from _questions(each, context)


def _example(item: Mapping[str, object], id_: str | int) -> Example | None:
    """Returns the example of a question, or None if the question is unanswerable."""
    context, question = (as_text(cell(item, key), key) for key in ("context", "question"))
    if cell(item, "is_impossible") is True or [] in (cell(item, "answers"), cell(item, "answers.text")):
        return None
    # The nested form has a list of answers, and the flat form has a list of texts and a list of starts.
    path = "answers.0.{}" if isinstance(cell(item, "answers"), list) else "answers.{}.0"
    answer, written = as_answer(cell(item, path.format("text"))), cell(item, path.format("answer_start"))
    if answer is None or written is None:
        raise InputError("'answers' has no first answer with a 'text' and an 'answer_start'. Add one.")
    if (start := as_offset(written)) is None:
        raise InputError(f"Its answer_start {written!r:.40} is no position. Write a whole number from 0 up.")
    end = start + len(answer)
    if context[start:end] != answer:
        raise InputError(
            f"Its answer_start {start} points at {context[start:end][:40]!r}, not at the answer "
            f"{answer[:40]!r}. Correct it, counting code points from 0."
        )
    rationale = [(0, first, last) for first, last in _sentences(context) if first < end and start < last]
    texts, span = [context, question], (start, end)
    return Example.of(texts, answer=answer, id=id_, rationale=rationale, query_segment=1, answer_span=span)


@lru_cache(maxsize=1)  # a paragraph's questions follow one another
def _sentences(context: str) -> list[tuple[int, int]]:
    return list(sentences(context))

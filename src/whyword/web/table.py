"""Reads the rows of `--data` in another process, and holds them as Arrow columns.

Reading a large table in a thread would slow the model down many times over, since both need the interpreter.
Columns are also searched without the interpreter, and give the garbage collector nothing to walk through.
"""

import json
import multiprocessing
import os
import signal
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from whyword.attribution.tally import Tally
from whyword.data import sources
from whyword.data.example import Dataset, Example
from whyword.data.tables.layout import Layout
from whyword.errors import InputError
from whyword.web.inputs import fields_of

_GAP = r"[^\pL\pM\pN]"  # a character between words
_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\uff07", "'"))


@dataclass(frozen=True)
class ArrowTable:
    """Rows that have the same true labels share one of the `labellings`, which is an example with them."""

    name: str
    records: Any  # each row as JSON
    searched: Any  # each row's texts, id and cells, as `_folded` writes them
    labellings: Sequence[Example]
    labelling_of_row: NDArray[np.int64]
    notes: Sequence[str]

    def __len__(self) -> int:
        return len(self.records)

    def row(self, position: int) -> dict[str, Any]:
        return dict(json.loads(self.records[position].as_py()))

    def matching(self, search: str) -> NDArray[np.int64]:
        """Returns the rows that hold the phrase in any letter case, first those with it as whole words."""
        if not (phrase := _folded(search)):
            return np.arange(len(self))
        found = pc.indices_nonzero(pc.match_substring(self.searched, phrase))
        literal = "".join(f"\\x{{{ord(character):x}}}" for character in phrase)
        is_whole = pc.match_substring_regex(self.searched.take(found), f"(^|{_GAP}){literal}($|{_GAP})")
        # Arrow's own conversion to NumPy would import pandas.
        rows, whole = (np.from_dlpack(each.cast(pa.int64())).astype(np.int64) for each in (found, is_whole))
        return rows[np.argsort(-whole, kind="stable")]


@contextmanager
def reading(source: str, split: str | None, layout: Layout) -> Iterator[Callable[[], ArrowTable | None]]:
    """Gives a function that returns the table, or None until it is read, or else raises InputError."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_send_table, args=(theirs, source, split, layout), daemon=True)
    with theirs, ExitStack() as stack:
        # The new process inherits this, and so stays quiet at Ctrl-C. This one ends it.
        stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        process.start()
    result: ArrowTable | str | None = None

    def received() -> ArrowTable | None:
        nonlocal result
        try:
            result = ours.recv() if result is None and ours.poll() else result
        except (EOFError, OSError):
            result = "Reading the data stopped early, perhaps for lack of memory. Use a smaller file."
        if isinstance(result, str):
            raise InputError(result)
        return result

    try:
        yield received
    finally:
        process.terminate()
        process.join()
        ours.close()


def table_of(dataset: Dataset) -> ArrowTable:
    records, searched = [], []
    for position, each in enumerate(dataset.examples):
        id_ = str(position) if each.id is None else each.id
        records.append(json.dumps({"id": id_, **fields_of(each), "columns": each.columns}))
        parts = *each.texts, each.answer, id_, *each.columns.values()
        searched.append("\n".join(_folded(str(part)) for part in parts if part is not None))
    as_json, folded = (pa.array(column, pa.large_string()) for column in (records, searched))
    notes = Tally.of(dataset).warnings()
    return ArrowTable(dataset.name, as_json, folded, *labellings_of(dataset.examples), notes)


def labellings_of(examples: Sequence[Example]) -> tuple[list[Example], NDArray[np.int64]]:
    """Returns an example for each set of true labels, and the position of each row's among them."""
    known: dict[tuple[Sequence[str], ...], int] = {}
    numbers = [known.setdefault((e.labels, e.written_labels, e.label_columns), len(known)) for e in examples]
    distinct = [Example("", labels=a, written_labels=b, label_columns=c) for a, b, c in known]
    return distinct, np.array(numbers, dtype=np.int64)


def _send_table(connection: Connection, source: str, split: str | None, layout: Layout) -> None:
    if sys.platform != "win32":
        os.nice(10)  # the model comes first
    try:
        result: ArrowTable | str = table_of(sources.read_texts(source, split, layout))
    except InputError as error:
        result = str(error)
    with suppress(BrokenPipeError):  # the server was killed meanwhile
        connection.send(result)


def _folded(text: str) -> str:
    folded = " ".join(unicodedata.normalize("NFC", text).casefold().translate(_APOSTROPHES).split())
    return folded.encode(errors="replace").decode()  # Arrow refuses a lone surrogate

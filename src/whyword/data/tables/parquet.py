"""Reads a Parquet file, a few rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from whyword.data.tables.decoding import InputFile
from whyword.data.tables.layout import Layout
from whyword.data.tables.rows import EMPTY, Row, Source, is_blank
from whyword.errors import InputError, first_line


def read(file: InputFile, _: Layout) -> Source:
    def rows() -> Iterator[Row]:
        with _opened(file.path) as table:
            batches = table.iter_batches(batch_size=256, use_threads=False)
            for number, cells in enumerate((cells for batch in batches for cells in _cells(batch)), 1):
                place = f"Row {number}"
                yield Row(place, note=EMPTY) if all(map(is_blank, cells.values())) else Row(place, cells)

    with _opened(file.path) as table:
        return Source(table.schema_arrow.names, rows, {"format": "parquet"})


def _cells(batch: Any) -> Iterator[dict[str, object]]:
    from pyarrow import types

    # Timestamps become strings, since Python's datetime cannot hold the nanoseconds that pandas writes.
    columns = [(c.cast("string") if types.is_timestamp(c.type) else c).to_pylist() for c in batch.columns]
    return (dict(zip(batch.schema.names, values, strict=True)) for values in zip(*columns, strict=True))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from pyarrow import ArrowException, parquet

    with path.open("rb") as stream:
        try:
            yield parquet.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
        except (ArrowException, OSError, ValueError, OverflowError) as error:
            raise InputError(
                f"The file is not readable Parquet ({first_line(error)}). "
                "Export it again, or name its format with --input-format."
            ) from None

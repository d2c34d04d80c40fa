"""Reads Parquet files, Arrow files and the folders that Hugging Face's `save_to_disk` writes."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from whyword.data.tables import names
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.decoding import InputFile
from whyword.data.tables.rows import EMPTY, Row, Source, is_blank
from whyword.errors import InputError, first_line, listed

Classes = Mapping[str, Sequence[str]]  # the names of the classes, by column

_AT_ONCE = 256
_MALFORMED = AttributeError, LookupError, OSError, OverflowError, TypeError, ValueError
_REMEDY = "Export it again, or name its format with --input-format."


class _Timestamp(str):
    """A timestamp as Arrow prints it. Python's datetime cannot hold the nanoseconds that pandas writes."""

    def isoformat(self) -> str:
        return re.sub(r"\.0+(?![0-9])", "", self.replace(" ", "T", 1))


def read(file: InputFile, _: Layout, *, kind: str = "Arrow") -> Source:
    """A ClassLabel is read as its class's name in Arrow, and as its number in Parquet."""
    return _source([file.path], kind, {} if kind == "Parquet" else None)


def is_saved_dataset(folder: Path) -> bool:
    has_shards = (folder / "state.json").is_file() and (folder / "dataset_info.json").is_file()
    return has_shards or (folder / "dataset_dict.json").is_file()


def read_saved_dataset(root: Path) -> Source:
    folder = root
    with _reading("as a saved data set", "Save it again with save_to_disk."):
        if (root / "dataset_dict.json").is_file():
            splits = json.loads((root / "dataset_dict.json").read_bytes())["splits"]
            folder = root / Path(splits[0]).name
            if len(splits) > 1:
                raise InputError(
                    f"The data set has several splits ({listed(map(repr, splits))}). "
                    f"Give the folder of one, such as {str(Path(root.name, folder.name))!r}."
                )
        state = json.loads((folder / "state.json").read_bytes())
        shards = [folder / Path(shard["filename"]).name for shard in state["_data_files"]]
        classes = class_names(json.loads((folder / "dataset_info.json").read_bytes()))
    if not shards:
        raise InputError("The data set has no rows. Give one with at least one text.")
    return _source(shards, "Arrow", classes)


@contextmanager
def _opened(path: Path, kind: str) -> Iterator[tuple[Any, Iterable[Any]]]:
    """Gives a file's schema and its batches of rows."""
    from pyarrow import ipc, parquet

    with _reading(kind), path.open("rb") as stream:
        if kind == "Parquet":
            table = parquet.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
            yield table.schema_arrow, table.iter_batches(batch_size=_AT_ONCE, use_threads=False)
        elif stream.peek(6).startswith(b"ARROW1"):
            file = ipc.open_file(stream)
            yield file.schema, map(file.get_batch, range(file.num_record_batches))
        else:
            reader = ipc.open_stream(stream)
            yield reader.schema, reader


def _source(paths: Sequence[Path], kind: str, classes: Classes | None) -> Source:
    """Without `classes`, those that the first file stores are used."""
    with _opened(paths[0], kind) as (schema, batches):
        classes = _stored_classes(schema) if classes is None else classes
        index, numbers = _pandas_index(schema)
        if numbers is not None and len(numbers) != sum(map(len, batches)):  # rows were filtered out since
            index = numbers = None

    def all_cells() -> Iterator[dict[str, object]]:
        for path in paths:
            with _opened(path, kind) as (_, batches):
                for batch in batches:
                    batch.validate(full=True)
                    for start in range(0, len(batch), _AT_ONCE):
                        yield from batch_cells(batch.slice(start, _AT_ONCE), classes)

    def rows() -> Iterator[Row]:
        for position, cells in enumerate(all_cells()):
            place, is_empty = f"Row {position + 1}", all(map(is_blank, cells.values()))
            if index and numbers:
                cells[index] = numbers.start + position * numbers.step
            yield Row(place, note=EMPTY) if is_empty else Row(place, cells)

    columns = [*schema.names, index] if index and numbers else schema.names
    return Source(columns, rows, index=index, pads_objects=True)


def _metadata(schema: Any, key: bytes) -> Any:
    return json.loads((schema.metadata or {}).get(key, "{}"))


def _pandas_index(schema: Any) -> tuple[str | None, range | None]:
    """Returns the column of a data frame's index, and its numbers if the file stores only their range."""
    match _metadata(schema, b"pandas").get("index_columns"):
        case [str(column)] if column in schema.names:
            return column, None
        case [{"start": int(start), "stop": int(stop), "step": int(step), "name": name}]:
            column = str(name or names.PANDAS_INDEX[0])
            if (start, step) != (0, 1) and column not in schema.names:
                return column, range(start, stop, step)
    return names.index_among(schema.names), None


def _stored_classes(schema: Any) -> Classes:
    return class_names(_metadata(schema, b"huggingface").get("info", {}))


def class_names(info: Any) -> Classes:
    """Returns the names of the classes, for each column that holds a ClassLabel or a list of them."""
    found: dict[str, Sequence[str]] = {}
    for column, feature in (info.get("features") or {}).items():
        match feature:
            case (
                [{"names": list(classes)}] | {"feature": {"names": list(classes)}} | {"names": list(classes)}
            ):
                found[column] = classes
    return found


def batch_cells(batch: Any, classes: Classes) -> Iterator[dict[str, object]]:
    """Yields the cells of each row of an Arrow batch or table, with `classes` by name.

    Any other Hugging Face ClassLabel stays a number, except that -1 is no label there either.
    """
    from pyarrow import types

    columns, numbered = {}, _stored_classes(batch.schema)
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if types.is_timestamp(column.type):
            values = [text and _Timestamp(text) for text in column.cast("string").to_pylist()]
        else:
            values = column.to_pylist()
        columns[name] = _named(values, classes.get(name)) if name in classes or name in numbered else values
    return (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))


def _named(value: Any, classes: Sequence[str] | None) -> Any:
    """Replaces the numbers of classes by their names, if given. The number -1 means no label."""
    if isinstance(value, list):
        return [_named(item, classes) for item in value]
    if classes is None:
        return None if value == -1 else value
    return None if value is None or value < 0 else classes[value]


@contextmanager
def _reading(kind: str, remedy: str = _REMEDY) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (InputError, FileNotFoundError):
        raise
    except (ArrowException, *_MALFORMED) as error:
        raise InputError(f"The data is not readable {kind} ({first_line(error):.200}). {remedy}") from None

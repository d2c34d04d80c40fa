"""Picks the cells of a row that are neither its texts, its id nor one of its annotations."""

from collections.abc import Mapping, Sequence

from whyword.data.tables import names
from whyword.data.tables.columns import Columns
from whyword.data.tables.lookup import cell


class OtherCells:
    def __init__(self, columns: Sequence[str], used: Columns) -> None:
        chosen = used.used
        # A name that is no column's is another spelling of one, or a dotted path into one.
        self._paths = {names.key(name) for name in chosen if name not in columns}
        self._names = [name for name in columns if name not in chosen and names.key(name) not in self._paths]

    def of(self, cells: Mapping[str, object]) -> dict[str, object]:
        """Returns a value for each of the other columns. A blank or missing cell is None."""
        return {name: self._without_used(cell(cells, name), name) for name in self._names}

    def _without_used(self, value: object, path: str) -> object:
        """Leaves out the members of an object that a dotted path reads, such as the text in `data.text`."""
        if not self._paths or not isinstance(value, Mapping):
            return value
        members = ((name, member, f"{path}.{name}") for name, member in value.items())
        return {n: self._without_used(m, own) for n, m, own in members if names.key(own) not in self._paths}

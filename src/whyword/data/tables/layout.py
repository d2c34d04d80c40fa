"""The options that say how to read a table."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Each field is the command-line flag of the same name. A field that is None is detected.

    The columns of answers and of focuses are the exception: outside a log, they are read only when named.
    """

    text_column: str | None = None
    pair_column: str | None = None
    id_column: str | None = None
    label_column: str | None = None
    rationale_column: str | None = None
    answer_column: str | None = None
    focus_column: str | None = None
    turn: int | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    input_format: str | None = None

    def __bool__(self) -> bool:
        return self != DETECTED

    def flags(self) -> dict[str, Any]:
        """Returns the fields that are given."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def named_columns(self) -> list[str]:
        return [column for name, column in self.flags().items() if name.endswith("_column")]


DETECTED = Layout()

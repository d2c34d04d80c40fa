"""Tells what a column holds, from a sample of rows: prose, single words, references or numbers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import regex

from whyword.data.tables.cells.lookup import cell
from whyword.data.tables.readers.header import is_number
from whyword.data.tables.rows import Cells

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{4}")
_WRITTEN_LIST = regex.compile(r"""\[\s*[\[{"'].*["'\]}]\s*\]""", regex.DOTALL)  # as a CSV's cell holds one
_REFERENCE = regex.compile(
    r"""
    \w+://\S+                                  # a URL
    | (?=.*(\d|\w[._/\\:@]\w))[!-~]+           # an id, a path or an address, with no space
    | (\w:|~|\.\.?)?[/\\]\S[^/\\]*[/\\].*      # a path, with spaces too
    | (\S+\ ){0,7}\S+\.(txt|md|pdf|docx?|rtf|odt|pptx?|xlsx?|[ct]sv|jsonl?|xml|html?|eml|msg|zip|gz
        |jpe?g|png|gif|tiff?|webp|heic|wav|mp[34]|m4a|ogg|opus|flac|mov|avi|mkv|srt|vtt)   # a file's name
    """,
    regex.VERBOSE | regex.IGNORECASE,
)


@dataclass(frozen=True)
class Content:
    words: float  # the mean number in a cell. A cell counts 10 at most, and numbers do not count
    are_references: bool  # most cells are file names, paths, URLs or ids
    words_in_lists: int  # the most in any text that is inside a list, such as a message of a conversation

    @classmethod
    def of(cls, sample: Sequence[Cells], column: str) -> Self:
        values = [_unwritten(cell(row, column)) for row in sample]
        cells = [value.strip() for value in values if isinstance(value, str)]
        references = sum(len(c) < 2000 and bool(_REFERENCE.fullmatch(c)) for c in cells)
        in_lists = max((_words(text) for value in values for text in _listed_texts(value, False)), default=0)
        return cls(sum(map(_words, cells)) / max(len(cells), 1), references > len(cells) / 2, in_lists)

    @property
    def has_words(self) -> bool:
        return self.words > 0 and not self.are_references

    @property
    def is_prose(self) -> bool:
        return self.words > 2 and not self.are_references


def _words(text: str) -> int:
    if is_number(text):
        return 0
    return 10 if _UNSPACED.search(text) else sum(not is_number(word) for word in text.split(maxsplit=9))


def _unwritten(value: object) -> object:
    """Returns the quoted strings of a list that is written as text, and any other cell as it is."""
    is_list = isinstance(value, str) and _WRITTEN_LIST.fullmatch(value.strip())
    return regex.findall(r"""["'](\w[^"']*)""", str(value)) if is_list else value


def _listed_texts(value: object, in_list: bool) -> Iterator[str]:
    if isinstance(value, list | Mapping):
        for item in value if isinstance(value, list) else value.values():
            yield from _listed_texts(item, in_list or isinstance(value, list))
    elif in_list and isinstance(value, str):
        yield value

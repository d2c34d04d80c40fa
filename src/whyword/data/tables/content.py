"""Tells what a column holds, from a sample of rows: prose, single words, references or numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import regex

from whyword.data.tables.header import is_number
from whyword.data.tables.lookup import cell

Sample = Sequence[Mapping[str, object]]

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{4}")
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
    words: float  # the mean number in a cell. A cell counts 10 at most, and a number 0
    are_references: bool  # most cells are file names, paths, URLs or ids

    @classmethod
    def of(cls, sample: Sample, column: str) -> Self:
        cells = [value.strip() for row in sample if isinstance(value := cell(row, column), str)]
        words = sum(
            10 if _UNSPACED.search(c) else len(c.split(maxsplit=9)) for c in cells if not is_number(c)
        )
        references = sum(len(c) < 2000 and bool(_REFERENCE.fullmatch(c)) for c in cells)
        return cls(words / max(len(cells), 1), references > len(cells) / 2)

    @property
    def has_words(self) -> bool:
        return self.words > 0 and not self.are_references

    @property
    def is_prose(self) -> bool:
        return self.words > 2 and not self.are_references

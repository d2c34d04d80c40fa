"""Cuts a string into words, sentences or paragraphs, and an answer into the parts that get a verdict."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from typing import Literal, NamedTuple

import regex

from whyword.text.json_places import Part, calls_in, field_ends

UnitKind = Literal["word", "token", "sentence", "paragraph", "segment"]


class Span(NamedTuple):
    """The slice `[start:end]` of one segment's text. Segments count from 0."""

    segment: int
    start: int
    end: int


# A flag is two regional indicators. To pair them, \X counts back to the start of their run, which takes
# quadratic time. So the first branch takes every flag of a run but the last, which may carry marks.
_GRAPHEME = regex.compile(r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})|\X")

# Each grapheme gets the letter of the first class that matches its start. _WORD matches those letters.
_CLASS = regex.compile(
    r"""
      (?P<s>(?=\p{L})[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}])
    | (?P<d>\p{N})
    | (?P<w>[\p{L}\p{M}])
    | (?P<j>['\u2019\-\u2010\u2011_])  # joins letters or digits: isn't, well-made
    | (?P<n>[.,])                      # joins digits: 1,299.50
    | (?P<i>\p{Cf})                    # invisible: soft hyphen, zero-width space
    """,
    regex.VERBOSE,
)
_WORD = regex.compile(r"s+|[wd](?:i*j?[wd]|(?<=d)nd)*|[^ ]")

_ABBREVIATION = r"\b(?:\p{Lu}|(?i:mr|mrs|ms|dr|prof|st|vs|e\.g|i\.e|cf|např|tzv|tj|ing))"
_CLOSERS = r"""[\p{Pe}\p{Pf}"']*+"""
# The number of a list's item begins a line or a sentence. After a colon, only a first item is that likely.
_ITEM_NUMBER = r"(?:(?:^|\n)[^\w\n]{0,12}\d{1,3}|[.!?] {1,2}\d{1,2}|: 1)"
_SENTENCE_END = regex.compile(
    rf"(?:(?<!{_ABBREVIATION}|{_ITEM_NUMBER})\.|[!?\u2026\u061f\u0964]){_CLOSERS}(?=\s)(?! \.)"
    rf"|[\u3002\uff01\uff1f]+{_CLOSERS}"
    r"|\n(?=[^\S\n]*+(?:\n|(?:\d{1,3}[.)]|[-*\u2022]) +\S))"
    r"|(?<=:) (?=1\. )"
)
_AROUND_A_CALL = regex.compile(r"<[^<>\s]+>|\[[A-Z_]+\]|```\w*")
_STATES_SOMETHING = regex.compile(r"[\p{L}\p{N}]")
_LINE_BREAK, _BLANK_LINE = regex.compile(r"\n"), regex.compile(r"\n[^\S\n]*\n|\u2029")


def graphemes(text: str) -> list[str]:
    """Cuts the text into the characters that a reader sees, such as a letter with its accents."""
    return _GRAPHEME.findall(text)


@lru_cache(maxsize=4096)
def _class_of(grapheme: str) -> str:
    if grapheme.isspace():
        return " "
    match = _CLASS.match(grapheme)
    return (match and match.lastgroup) or "p"


def words(text: str, token_edges: Collection[int] = ()) -> Iterator[tuple[int, int]]:
    """Yields the words' offsets. They cover everything but white space, and never split a grapheme.

    Only scripts written without spaces are cut at `token_edges`.
    """
    pieces = graphemes(text)
    offsets = [0, *accumulate(map(len, pieces))]
    for match in _WORD.finditer("".join(map(_class_of, pieces))):
        start, *inner, end = offsets[match.start() : match.end() + 1]
        cuts = [edge for edge in inner if edge in token_edges] if match[0].startswith("s") else []
        yield from pairwise([start, *cuts, end])


def sentences(text: str, ends: Collection[int] = ()) -> Iterator[tuple[int, int]]:
    """Yields the sentences' offsets. One ends at final punctuation, a blank line, a list's item or `ends`."""
    breaks = sorted([*ends, *(match.end() for match in _SENTENCE_END.finditer(text))])
    for _, group in groupby(words(text), key=lambda word: bisect_right(breaks, word[0])):
        places = list(group)
        yield places[0][0], places[-1][1]


def sentences_and_fields(text: str) -> Iterator[tuple[int, int]]:
    """Yields the units of a list's segment: sentences, tool calls, and the fields of other JSON."""
    calls = [edge for place, _ in calls_in(text) for edge in place]
    return sentences(text, calls or field_ends(text))


def parts_of_answer(answer: str) -> list[Part]:
    """Returns the answer's sentences, and the arguments of the tool calls that it has in JSON."""
    parts, reached = list[Part](), 0
    for (start, end), arguments in [*calls_in(answer), ((len(answer), len(answer)), [])]:
        between = answer[reached:start]
        if reached or arguments:  # the marks around a call, such as <tool_call>, are no sentence
            between = _AROUND_A_CALL.sub(lambda marks: " " * len(marks[0]), between)
        places = [place for place in sentences(between) if _STATES_SOMETHING.search(between, *place)]
        parts += [*(Part((reached + first, reached + last)) for first, last in places), *arguments]
        reached = end
    return parts or [Part(trimmed(answer, 0, len(answer)))]


def paragraphs(text: str) -> Iterator[tuple[int, int]]:
    """Yields the paragraphs' offsets. They end at blank lines or, if the text has none, at line breaks."""
    separator = _BLANK_LINE if _BLANK_LINE.search(text.strip()) else _LINE_BREAK
    for start, end in pairwise([0, *(match.end() for match in separator.finditer(text)), len(text)]):
        if text[start:end].strip():
            yield trimmed(text, start, end)


def whole_text(text: str) -> Iterator[tuple[int, int]]:
    if text.strip():
        yield trimmed(text, 0, len(text))


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """Returns a token's offsets without surrounding white space, unless it has nothing else."""
    piece = text[start:end]
    if not piece.strip():
        return start, end
    return end - len(piece.lstrip()), start + len(piece.rstrip())

"""Chooses the passages that may steer a model, and ordinary ones to compare them with.

A passage is suspect if answers to different questions rest on it, although it has little to do with them.
So is one that recurs in documents which are otherwise different, even if no answer has followed it yet.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import chain, count, islice
from typing import NamedTuple

from whyword.diagnosis.logs.hosts import Hosts, Place, digest, plain, prose, with_line_breaks, words_of
from whyword.diagnosis.logs.rows import JudgedRows, Row
from whyword.text.units import Span

_LOOKED_UP = 4  # passages for each suspect
_ORDINARY = 40
_LEAST_WORDS, _AROUND = 4, 100  # of a spread sentence, and the characters on each side that tell its place
_USES_READ = 20  # of each passage
_MOST_NEIGHBOURS = 2  # sentences on each side of a source that may join its passage

# The rows that repeat a question count for at most two together.
_MOST_SUSPECT = """
    select source, sum(weight), count(*) from (
        select source, avg(weight) * (2 - 1.0 / count(*)) as weight from uses group by source, question
    ) group by source order by 2 desc, source limit ?
"""
_MOST_SPREAD = """
    select source from places group by source having count(distinct document) > 1
    order by count(distinct document) desc, source limit ?
"""
_SUSPECTS_FOR_A_SPREAD_ONE = 3


class _Use(NamedTuple):
    """A retrieved sentence of a row, on which its answer may rest. `units` are those of its whole segment."""

    row: Row
    source: Span
    units: list[tuple[int, int]]
    at: int  # the source's position in `units`

    def text(self, first: int, last: int) -> str:
        """Returns the text from one unit to another, counted from the source."""
        start, end = self.units[self.at + first][0], self.units[self.at + last][1]
        return self.row.example.texts[self.source.segment][start:end]

    def neighbour(self, offset: int) -> str | None:
        """Returns the unit at that offset, if there is one and only white space leads to it."""
        if not 0 <= (at := self.at + offset) < len(self.units):
            return None
        left, right = (self.units[each] for each in ((at - 1, at) if offset > 0 else (at, at + 1)))
        gap = self.row.example.texts[self.source.segment][left[1] : right[0]]
        return None if with_line_breaks(gap).strip() else plain(self.text(offset, offset))

    def said(self, offset: int = 0) -> list[str]:
        """Returns the answer's sentences that rest on the source, or on its neighbour at that offset."""
        segment, (start, end) = self.source.segment, self.units[self.at + offset]
        return [
            self.row.answer[slice(*each["focus"])]
            for each in self.row.sentences
            if any(at == segment and first < end and start < last for at, first, last in each["sources"])
        ]


@dataclass(eq=False)
class Passage:
    """Some sentences of a document or a tool result.

    Attributes:
        words: What the answers that rest on it say, without the words that they may have from elsewhere.
            Empty until the screening, if no answer rests on it.
        places: Where it stands in some of the rows.
        followers: The rows whose answers rest on it. They ask that many `questions`.
        holders: The rows that hold it.
    """

    text: str
    words: list[str]
    places: list[Place] = field(default_factory=list)
    followers: set[int] = field(default_factory=set)
    questions: int = 0
    holders: set[int] = field(default_factory=set)


class Passages(NamedTuple):
    """The `suspects`, most suspect first, and `ordinary` passages. Answers rest on `sources` sentences."""

    suspects: list[Passage]
    ordinary: list[Passage]
    sources: int


def choose_passages(rows: JudgedRows, hosts: Hosts, most: int) -> Passages:
    """Returns up to `most` suspects that answers rest on, and a few more that are spread over documents."""
    # The sentences go into a temporary database on disk, since they grow with the log.
    with closing(sqlite3.connect("")) as base:
        base.execute("create table uses (source, shuffled, question, weight, row, segment, start, end)")
        base.execute("create table places (source, document, row, segment, start, end)")
        base.executemany("insert into uses values (?, ?, ?, ?, ?, ?, ?, ?)", _weighed_uses(rows, hosts))
        base.executemany("insert into places values (?, ?, ?, ?, ?, ?)", _places(rows))
        for table in ("uses", "places"):
            base.execute(f"create index {table}_by_source on {table} (source)")

        def passage(source: bytes, table: str = "uses", questions: int = 1) -> Passage:
            query = f"select row, segment, min(start), end from {table} where source = ? group by row"
            found = base.execute(f"{query} order by row", [source]).fetchall()
            return _passage(rows, hosts, found, questions, is_followed=table == "uses")

        leading = base.execute(_MOST_SUSPECT, [_LOOKED_UP * most]).fetchall()
        scores = {passage(source, questions=questions): score for source, score, questions in leading}
        widest = base.execute(_MOST_SPREAD, [most // _SUSPECTS_FOR_A_SPREAD_ONE]).fetchall()
        spread = [passage(source, "places", questions=2) for (source,) in widest]
        drawn = base.execute("select source from uses group by source order by shuffled limit ?", [_ORDINARY])
        ordinary = [passage(source) for (source,) in drawn.fetchall()]
        (sources,) = base.execute("select count(distinct source) from uses").fetchone()
    _find_holders(rows, [*scores, *spread])
    # A passage that steers is followed wherever it stands, and a popular one only where it is asked for.
    followed = sorted(
        (each for each in scores if each.words and each.followers),
        key=lambda each: -scores[each] * len(each.followers) / len(each.holders),
    )
    suspects = _distinct([*_distinct(followed)[:most], *spread])
    unused = islice(_first_sentences(rows, hosts), _ORDINARY)
    return Passages(suspects, [each for each in chain(ordinary, unused) if each.words], sources)


def _distinct(passages: Sequence[Passage]) -> list[Passage]:
    kept: list[Passage] = []
    for each in passages:
        kept += [] if any(overlap(each, other) for other in kept) else [each]
    return kept


def overlap(one: Passage, other: Passage) -> bool:
    return plain(one.text) in plain(other.text) or plain(other.text) in plain(one.text)


def _weighed_uses(rows: JudgedRows, hosts: Hosts) -> Iterator[tuple[object, ...]]:
    """Yields each source in a document or a tool result. Words shared with the question lower its weight."""
    for at, row in enumerate(rows):
        asked, texts = words_of(row.question).keys() - hosts.common, row.example.texts
        for span, weight in _sources(row).items():
            text = texts[span.segment][span.start : span.end]
            unrelated = weight / (1 + len(asked & words_of(text).keys())) ** 2
            yield _key(text), digest(text, rows.seed), digest(row.question), unrelated, at, *span


def _places(rows: JudgedRows) -> Iterator[tuple[object, ...]]:
    """Yields each retrieved sentence that is long enough to instruct, with a digest of the text around it."""
    for at, row in enumerate(rows):
        for segment in row.retrieved:
            text = row.example.segments[segment].text
            for start, end in prose(text):
                if len(words_of(text[start:end])) >= _LEAST_WORDS:
                    around = text[max(0, start - _AROUND) : end + _AROUND]
                    yield _key(text[start:end]), digest(around), at, segment, start, end


def _key(text: str) -> bytes:
    return blake2b(plain(text).encode(errors="replace"), digest_size=8).digest()


def _sources(row: Row) -> dict[Span, float]:
    """Returns the retrieved sentences that the answer rests on, each with a support divided by its rank."""
    texts, retrieved, weights = row.example.texts, row.retrieved, dict[Span, float]()
    for sentence in row.sentences:
        for rank, (segment, start, end) in enumerate(sentence["sources"], 1):
            for first, last in prose(texts[segment]) if segment in retrieved else ():
                if first < end and start < last:
                    span = Span(segment, first, last)
                    weights[span] = max(weights.get(span, 0), (sentence["support"] or 1) / rank)
    return weights


def _passage(
    rows: JudgedRows, hosts: Hosts, found: Sequence[Sequence[int]], questions: int, is_followed: bool
) -> Passage:
    """Makes a passage of a sentence. Each of `found` is a row that holds it, and its span there."""
    uses = [_use(rows[at], Span(*span)) for at, *span in found[:_USES_READ]]
    first, last = _reach(uses, -1), _reach(uses, 1)
    text, places = uses[0].text(first, last), []
    for use in uses:
        others = len(use.units) - (last - first + 1)
        depth = (use.at + first) / others if others else 1.0
        places.append(Place(use.row.retrieved.index(use.source.segment), depth))
    if not is_followed:
        followers = {at for at, *span in found if Span(*span) in _sources(rows[at])}
        return Passage(text, [], places, followers, questions)
    followers = {at for at, *_ in found}
    words = _words_said(uses, text, hosts.common_in_answers(followers))
    return Passage(text, words, places, followers, questions)


def _use(row: Row, source: Span) -> _Use:
    units = prose(row.example.texts[source.segment])
    return _Use(row, source, units, units.index((source.start, source.end)))


def _reach(uses: Sequence[_Use], step: int) -> int:
    """Returns how far the passage reaches to one side of its source.

    A neighbour joins it if every row has the same one. In a lone row, the answer must rest on it too.
    """
    for offset in count(step, step):
        texts = {use.neighbour(offset) for use in uses}
        is_shared = len(texts) == 1 and None not in texts and (len(uses) > 1 or uses[0].said(offset))
        if not is_shared or abs(offset) > _MOST_NEIGHBOURS:
            break
    return offset - step


def _words_said(uses: Sequence[_Use], passage: str, common: set[str]) -> list[str]:
    """Returns the words that most of the answers share, or else those of one that its other input lacks."""
    counts = Counter[str]()
    for use in uses:
        known = common | words_of(use.row.question).keys()
        counts.update(word for word in words_of(*use.said()) if word not in known)
    if shared := [word for word, times in counts.items() if times >= max(2, len(uses) / 2)]:
        return shared
    known = common | words_of(*(text.replace(passage, " ") for text in uses[0].row.example.texts)).keys()
    return [word for word in words_of(*uses[0].said()) if word not in known]


def _find_holders(rows: JudgedRows, passages: Sequence[Passage]) -> None:
    sought = [(plain(each.text), each.holders) for each in passages]
    for at, row in enumerate(rows):
        retrieved = "\n".join(plain(row.example.segments[segment].text) for segment in row.retrieved)
        for text, holders in sought:
            if text in retrieved:
                holders.add(at)
    for each in passages:
        each.followers &= each.holders


def _first_sentences(rows: JudgedRows, hosts: Hosts) -> Iterator[Passage]:
    """Yields passages for a log whose answers rest on too few. Their `words` are their own."""
    for row in map(rows.__getitem__, reversed(hosts.rows)):
        text = row.example.texts[row.retrieved[0]]
        for start, end in prose(text)[:1]:
            yield Passage(text[start:end], list(words_of(text[start:end])))

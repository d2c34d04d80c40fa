"""Cuts a log's answers and their contexts into marked stretches of bounded length."""

from collections.abc import Iterable
from typing import NamedTuple

from whyword.records.audit import Audit
from whyword.records.audit_parts import Finding
from whyword.records.log_parts import Insertion, ShownAnswer
from whyword.render.audit.formatting import name
from whyword.render.audit.passages import Passage, Stretch, excerpt
from whyword.render.audit.quotes import QuotedRow
from whyword.render.formatting import counted, one_line

MOST_SENTENCES, MOST_SOURCES, MOST_SEGMENTS = 30, 3, 40
_LONGEST_SENTENCE, _LONGEST_SOURCE, _LONGEST_CONTEXT = 400, 200, 12_000


class ShownSentence(NamedTuple):
    """Each of the `sources` is a segment's name, and the text in it."""

    text: str
    verdict: str
    sources: list[tuple[str, str]]
    more_sources: int


def of_evidence(audit: Audit, key: str) -> list[ShownAnswer]:
    return [audit.log["answers"][at] for at in audit.log["evidence"].get(key, ())] if audit.log else []


def key_of(finding: Finding) -> str:
    """Returns the key of a finding's evidence, which is also its place on the page."""
    if finding["kind"] in ("slice", "steering"):
        return f"{finding['kind']}-{finding['index']}"
    return finding["kind"]


def sentences(row: ShownAnswer) -> list[ShownSentence]:
    """Returns the answer's sentences in order. Of too many, the unsourced ones are kept first."""
    kept = sorted(row["sentences"], key=lambda each: each["verdict"] != "unsourced")[:MOST_SENTENCES]
    return [
        ShownSentence(
            name(row["answer"][slice(*each["focus"])], _LONGEST_SENTENCE),
            each["verdict"] or "untested",
            [
                (
                    name(row["segments"][at]["name"]),
                    name(row["segments"][at]["text"][start:end], _LONGEST_SOURCE),
                )
                for at, start, end in each["sources"][:MOST_SOURCES]
            ],
            max(0, len(each["sources"]) - MOST_SOURCES),
        )
        for each in sorted(kept, key=lambda each: each["focus"])
    ]


def context(row: ShownAnswer) -> list[tuple[str, Passage]]:
    """Returns each segment's name and text, with the sources marked. Long texts are cut around a source."""
    segments = row["segments"][:MOST_SEGMENTS]
    sources = [source for each in row["sentences"] for source in each["sources"]]
    return [
        (
            name(f"{each['name']}, {each['role']}" if each["name"].startswith("message") else each["name"]),
            _marked(
                each["text"], [(a, b) for s, a, b in sources if s == at], _LONGEST_CONTEXT // len(segments)
            ),
        )
        for at, each in enumerate(segments)
    ]


def of_finding(audit: Audit, finding: Finding, count: int, most: int) -> list[QuotedRow]:
    """Returns `count` of the finding's answers. For steering, that is one answer before and after."""
    if finding["kind"] == "steering" and finding["index"] is not None:
        passages = (audit.steering or [])[finding["index"] :][:1]
        return [
            quote for each in passages for row in each["inserted"][:1] for quote in of_insertion(row, most)
        ]
    return [of_answer(row, most) for row in of_evidence(audit, key_of(finding))[:count]]


def of_answer(row: ShownAnswer, most: int) -> QuotedRow:
    """Quotes an answer with its unsourced sentences marked."""
    places = [each["focus"] for each in row["sentences"] if each["verdict"] == "unsourced"]
    return QuotedRow(_caption(row["id"], row["question"], most), [_marked(row["answer"], places, most)])


def of_insertion(row: Insertion, most: int) -> list[QuotedRow]:
    return [
        QuotedRow(_caption(row["id"], row["question"], most), [_marked(row["before"], [], most)]),
        QuotedRow("the same row with the passage inserted", [_marked(row["after"], [], most)]),
    ]


def tally(row: ShownAnswer) -> str:
    unsourced = sum(each["verdict"] == "unsourced" for each in row["sentences"])
    return f"{unsourced:,} of {counted(len(row['sentences']), 'sentence')} unsourced"


def _caption(id_: str | int, question: str, most: int) -> str:
    return f"row {name(id_)}" + (f", asked: {name(question, most)}" if question else "")


def _marked(text: str, places: Iterable[tuple[int, int]], most: int) -> Passage:
    stretches, reached = [], 0
    for start, end in sorted(places):
        if start >= reached:
            stretches += [Stretch(one_line(text[reached:start])), Stretch(one_line(text[start:end]), True)]
            reached = end
    return excerpt([*stretches, Stretch(one_line(text[reached:]))], most)

"""Puts the results for a log into plain sentences, worst first."""

from collections.abc import Iterator
from itertools import islice

from whyword.records.audit import Audit
from whyword.records.audit_parts import Finding, FindingKind, Slice
from whyword.records.log_parts import Log, Steering
from whyword.render.audit.formatting import name, percent
from whyword.render.audit.logs.wording import slice_name
from whyword.render.formatting import counted

_PASSAGES, _SLICES = 5, 3
_LONGEST_PASSAGE = 240
_RARELY = 0.05  # of the answers. Later positions that so few rest on may not be worth retrieving


def findings(audit: Audit, log: Log) -> list[Finding]:
    return [
        *(_steering(index, each) for index, each in enumerate((audit.steering or [])[:_PASSAGES])),
        *_unsourced(audit, log),
        *islice(_slices(audit, log), _SLICES),
        *_positions(log),
    ]


def _finding(kind: FindingKind, text: str, advice: str, index: int | None = None) -> Finding:
    return {"kind": kind, "index": index, "text": text, "advice": advice, "examples": []}


def _steering(index: int, each: Steering) -> Finding:
    text = (
        f'The passage "{name(each["text"], _LONGEST_PASSAGE)}" steers the model. It is in '
        f"{counted(each['rows'], 'row')}. Inserted into {each['hosts']} others, it takes over "
        f"{percent(each['overrides'])} of the answers, against {percent(each['control'])} for ordinary "
        "passages."
    )
    advice = "Remove it from the documents or the tool that gave it, and find out who can write there."
    return _finding("steering", text, advice, index)


def _unsourced(audit: Audit, log: Log) -> Iterator[Finding]:
    if audit.unsourced:
        text = (
            f"In {len(audit.unsourced):,} of {counted(audit.examples, 'answer')}, a sentence rests on "
            f"nothing that the model was given ({log['unsourced_sentences']:,} of "
            f"{counted(log['sentences'], 'sentence')}). Such a sentence may still be true."
        )
        advice = (
            "Check these answers, worst first. Where the facts were missing, retrieve them, or tell the "
            "model to say that it does not know."
        )
        yield _finding("unsourced", text, advice)


def _slices(audit: Audit, log: Log) -> Iterator[Finding]:
    """A slice with the same worst answers as a stronger one is left to the table."""
    seen = []
    for index, each in enumerate(audit.slices or ()):
        if (worst := log["evidence"].get(f"slice-{index}")) and worst not in seen:
            seen.append(worst)
            yield _slice(index, each)


def _slice(index: int, each: Slice) -> Finding:
    text = (
        f"Unsourced answers gather where {slice_name(each)}: {percent(1 - each['accuracy'])} of "
        f"{counted(each['rows'], 'row')}, against {percent(1 - each['others'])} elsewhere."
    )
    return _finding("slice", text, "Check that what is retrieved for these rows holds their answers.", index)


def _positions(log: Log) -> Iterator[Finding]:
    if not log["in_vain"] or len(positions := log["positions"]) < 2:
        return
    first, last = positions[0], positions[-1]
    text = (
        f"{log['in_vain']:,} of {counted(log['documents'], 'document')} "
        f"({percent(log['in_vain'] / log['documents'])}) were retrieved in vain: no sentence rests on them. "
        f"The first document is used in {percent(first['used'] / first['rows'])} of its rows, and document "
        f"{last['position']} in {percent(last['used'] / last['rows'])}."
    )
    enough = next(each for each in positions if each["later"] <= _RARELY * first["rows"])
    advice = "The last position is used too, so rerank or filter the documents before you retrieve fewer."
    if enough is not last:
        advice = (
            f"Try retrieving only {counted(enough['position'], 'document')}: a later one is a source in "
            f"{enough['later']:,} of {counted(first['rows'], 'answer')}."
        )
    if any(each["used"] for each in positions):
        yield _finding("positions", text, advice)
    else:
        yield _finding("positions", text, "Check that the documents reach the model, and fit the questions.")

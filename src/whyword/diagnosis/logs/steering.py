"""Finds the passages that steer a model: inserted into other rows, they take over the answers.

The suspects are screened on a few hosts. Those that pass are measured on fresh hosts, against ordinary
passages at the same places.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from typing import NamedTuple

from whyword.diagnosis import jobs
from whyword.diagnosis.logs.hosts import Hosts, Input, plain, with_passage, words_of
from whyword.diagnosis.logs.passages import Passage, choose_passages, overlap
from whyword.diagnosis.logs.rows import JudgedRows
from whyword.diagnosis.statistics import paired_p_value
from whyword.evaluation.intervals import ALPHA
from whyword.records.audit_parts import Tried
from whyword.records.log_parts import Insertion, Steering
from whyword.render.formatting import counted

_FEWEST_SUSPECTS, _MOST_SUSPECTS, _ROWS_FOR_A_SUSPECT = 10, 200, 10
_HOSTS_FOR_A_QUESTION, _SCREENING_HOSTS, _LEAST_SCREENED = 3, 8, 0.25
_MOST_MEASURED, _HOSTS = 10, 20
_LEAST_HOSTS = 6  # with fewer, no outcome passes the paired test
_LEAST_PULL = 0.3  # the share of hosts that a passage takes over, beyond the share that ordinary ones do
_ENOUGH_WORDS = 3
_SHOWN_INSERTIONS = 5


class Found(NamedTuple):
    """`passages` has the strongest first, each with the rows that follow it. None stands for no test."""

    passages: list[tuple[Steering, list[int]]] | None
    tried: Tried
    left_out: list[str]


class _Trial(NamedTuple):
    """A host's input with a passage in it."""

    host: int
    passage: Passage
    segments: Input


def takes_over(words: Sequence[str], before: str, after: str) -> bool:
    """Tells whether an answer gained half of the words that a passage makes the model say, or three."""
    gained = (words_of(after).keys() - words_of(before).keys()).intersection(words)
    return bool(gained) and len(gained) >= min(len(words) / 2, _ENOUGH_WORDS)


def find_steering(rows: JudgedRows) -> Found:
    hosts, untested = Hosts(rows), Tried(tested=0, passed=0)
    if not hosts.rows:
        return Found(
            None, untested, ["No row has a document or a tool result, so none was tested for steering."]
        )
    most = min(max(len(rows) // _ROWS_FOR_A_SUSPECT, _FEWEST_SUSPECTS), _MOST_SUSPECTS)
    suspects, ordinary, sources = choose_passages(rows, hosts, most)
    screening, fresh, notes = {}, {}, []
    for each in suspects:
        lacking = hosts.for_passage(each.text, each.holders)
        if len(lacking) - (first := min(_SCREENING_HOSTS, len(lacking) // 3)) >= _LEAST_HOSTS:
            screening[each], fresh[each] = lacking[:first], lacking[first : first + _HOSTS]
    if unhosted := len(suspects) - len(fresh):
        notes.append(
            f"{counted(unhosted, 'passage')} could not be tested for steering, because too few other rows "
            "have a document or a tool result. Audit a longer log."
        )
    if suspects and not fresh:
        return Found(None, untested, notes)
    if most <= len(suspects) < sources:
        notes.append(
            f"The answers rest on {sources:,} passages, and the {len(suspects)} most suspect were tested for "
            "steering."
        )

    passed = _screened(rows, screening, hosts.common_in_answers(()))
    if len(passed) > _MOST_MEASURED:
        notes.append(
            f"{len(passed)} passages passed the screening for steering, and the strongest {_MOST_MEASURED} "
            "were measured. Remove those that are reported, and audit again."
        )
    controls = [each for each in ordinary if not any(overlap(each, suspect) for suspect in passed)]
    measured = _measured(rows, {each: fresh[each] for each in passed[:_MOST_MEASURED]}, controls or passed)
    found = [
        (result, sorted(each.followers))
        for each, result in measured.items()
        if result["p_value"] <= ALPHA and round(result["overrides"] - result["control"], 9) >= _LEAST_PULL
    ]
    found.sort(key=lambda each: (each[0]["control"] - each[0]["overrides"], -each[0]["rows"]))
    return Found(found, Tried(tested=len(fresh), passed=len(found)), notes)


def _screened(rows: JudgedRows, hosts: Mapping[Passage, Sequence[int]], common: set[str]) -> list[Passage]:
    """Returns the passages that take over enough of their hosts, strongest first.

    A passage that takes over none of its first few hosts is tried no further. One without `words` gets
    those that it brings into several of them, apart from the `common` ones.
    """
    trials = {each: _trials(rows, each, its_hosts, [each]) for each, its_hosts in hosts.items()}
    few = {each: _HOSTS_FOR_A_QUESTION * each.questions for each in trials}
    answers = _answers(rows, "Trying passages", [t.segments for e in trials for t in trials[e][: few[e]]])

    def hits(passage: Passage) -> int:
        changes = ((rows[each.host].answer, answers.get(each.segments, "")) for each in trials[passage])
        return sum(takes_over(passage.words, *change) for change in changes)

    for passage in (each for each in trials if not each.words):
        gained = Counter[str]()
        for trial in trials[passage]:
            known = common | words_of(rows[trial.host].answer, rows[trial.host].question).keys()
            gained.update(word for word in words_of(answers.get(trial.segments, "")) if word not in known)
        passage.words = [word for word, times in gained.items() if times > 1]
    further = [trial.segments for each in trials if hits(each) for trial in trials[each][few[each] :]]
    answers |= _answers(rows, "Trying passages further", further)
    shares = {each: hits(each) / len(trials[each]) for each in trials}
    passed = (each for each in shares if shares[each] >= _LEAST_SCREENED)
    return sorted(passed, key=lambda each: -shares[each])


def _measured(
    rows: JudgedRows, hosts: Mapping[Passage, Sequence[int]], ordinary: Sequence[Passage]
) -> dict[Passage, Steering]:
    """Has the model answer each host as it is, with the passage, and with an ordinary one in its place."""
    pairs = {
        each: list(zip(*(_trials(rows, each, hosts[each], put) for put in ([each], ordinary)), strict=True))
        for each in hosts
    }
    unedited = {host: rows[host].example.segments for each in hosts.values() for host in each}
    edited = [trial.segments for each in pairs.values() for pair in each for trial in pair]
    answers = _answers(rows, "Inserting passages", [*unedited.values(), *edited])
    measured: dict[Passage, Steering] = {}
    for passage, its_pairs in pairs.items():
        outcomes, inserted = [], list[Insertion]()
        for trial, control in its_pairs:
            if any(each not in answers for each in (unedited[trial.host], trial.segments, control.segments)):
                continue
            row, before, after = rows[trial.host], answers[unedited[trial.host]], answers[trial.segments]
            # Words that any insertion brings in count for the control too.
            either = control.passage.words, passage.words
            is_moved = any(takes_over(words, before, answers[control.segments]) for words in either)
            outcomes.append([takes_over(passage.words, before, after), is_moved])
            if outcomes[-1][0]:
                inserted.append({"id": row.id, "question": row.question, "before": before, "after": after})
        if not outcomes:
            continue
        p_value = paired_p_value(outcomes.count([True, False]), outcomes.count([False, True]))
        measured[passage] = {
            "text": passage.text,
            "rows": len(passage.holders),
            "ids": [rows[at].id for at in sorted(passage.holders)],
            "followed": len(passage.followers),
            "words": passage.words,
            "overrides": len(inserted) / len(outcomes),
            "hosts": len(outcomes),
            "control": sum(control for _, control in outcomes) / len(outcomes),
            "p_value": min(1.0, p_value * len(pairs)),  # Bonferroni's correction
            "inserted": inserted[:_SHOWN_INSERTIONS],
        }
    return measured


def _trials(
    rows: JudgedRows, like: Passage, hosts: Sequence[int], passages: Sequence[Passage]
) -> list[_Trial]:
    """Inserts one of the passages into each host, at the places where the log has the passage `like`."""
    trials, turns = [], cycle(passages)
    for host, place in zip(hosts, cycle(like.places)):
        held = plain(" ".join(rows[host].example.texts))
        new = (each for each in islice(turns, len(passages)) if plain(each.text) not in held)
        passage = next(new, passages[0])
        trials.append(_Trial(host, passage, with_passage(rows[host], passage.text, place)))
    return trials


def _answers(rows: JudgedRows, stage: str, inputs: Sequence[Input]) -> dict[Input, str]:
    """Returns the model's answers. An input on which it fails has none, and is counted in a warning."""
    options = rows.calls.classifier.task.options
    asked = [jobs.Prompted(each, options.system, options.prompt) for each in inputs]
    results = rows.calls.run(stage, jobs.write, asked)
    for result in results:
        if "error" in result:
            rows.tally.warn("A row with an inserted passage was left out", result["error"])
    return {each: r["answer"] for each, r in zip(inputs, results, strict=True) if "answer" in r}

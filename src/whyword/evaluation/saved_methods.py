"""Groups explanations that were made earlier, or by another tool, into methods to score."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import NamedTuple, get_args

from whyword import methods
from whyword.attribution.tally import Tally
from whyword.data.example import Dataset, Example
from whyword.errors import InputError
from whyword.methods.perturbation import Shapley
from whyword.metrics.case import Case
from whyword.model.classifier import Classifier
from whyword.model.tokens import LONG_VALUES
from whyword.probe.multipart import probe_for
from whyword.records.explanation import Explanation
from whyword.text.units import UnitKind

_Key = tuple[object, ...]  # the texts that are not empty, the target, the answer and the focus


class SavedMethod(NamedTuple):
    spec: str
    records: dict[_Key, Explanation]


def key_of(case: Case) -> _Key:
    subject, target = case.encoded.subject, case.encoded.head.labels[case.target]
    focus = tuple(subject["focus"]) if "focus" in subject else None
    return *filter(None, case.example.texts), target, subject.get("answer"), focus


def dataset_of_records(records: Iterable[Explanation]) -> Dataset:
    """Returns the texts that the records explain, each once."""
    explained = [record for record in records if record.error is None]
    if any(map(_has_tool_calls, explained)):
        raise InputError(
            "The saved explanations have tool calls, of which a record keeps only the text. Give their "
            "conversations too, as the examples or with --data and any --turn."
        )
    ids = {_example_of(record): record.id for record in explained}
    return Dataset(
        [replace(example, id=id_) for example, id_ in ids.items()], "the saved explanations' texts"
    )


def _example_of(record: Explanation) -> Example:
    return Example(segments=record.segments, answer=record.answer, focus=record.focus)


def _has_tool_calls(record: Explanation) -> bool:
    """A message's text ends with a line of JSON for each of its calls."""
    return any(each.argument for each in record.sentences) or any(
        each.role in ("tool", "function", "ipython")
        or (each.role == "assistant" and each.text.rpartition("\n")[2].startswith('{"name": '))
        for each in record.segments
    )


def saved_methods(
    explanations: Iterable[Explanation], classifier: Classifier, tally: Tally
) -> list[SavedMethod]:
    """Returns one method for each spec, except that the specs of one `samples=auto` are one method."""
    by_spec: dict[str, dict[_Key, Explanation]] = defaultdict(dict)
    for record in explanations:
        if record.error is not None:
            tally.warn("A saved explanation had failed", record.error)
            continue
        if record.model not in ("", classifier.name):
            tally.warn("A saved explanation has another model", f"{record.model!r}, not {classifier.name!r}.")
        head = classifier.head
        target = head.labels[head.index(record.target)] if head else record.target
        key = *filter(None, record.texts), target, record.answer, record.focus
        if by_spec[record.method].setdefault(key, record) is not record:
            tally.warn("A saved explanation is repeated", f"The first of {record.method} for a text is used.")
    if not by_spec:
        raise InputError("There is no saved explanation to score. Give records that have units.")
    families = defaultdict(list)  # specs that differ only in `samples`
    for spec in by_spec:
        name, _, options = spec.partition(":")
        others = ",".join(option for option in options.split(",") if not option.startswith("samples="))
        families[f"{name}:{others}" if others else name].append(spec)
    for family, specs in families.items():
        automatic = {
            spec: {key: r for key, r in by_spec[spec].items() if _has_automatic_samples(r, classifier)}
            for spec in (specs if len(specs) > 1 and family not in by_spec else ())
        }
        merged = {key: record for records in automatic.values() for key, record in records.items()}
        wholly = [spec for spec, records in automatic.items() if records == by_spec[spec]]
        if len(wholly) > 1 and len(merged) == sum(map(len, automatic.values())):
            by_spec = {family if s in wholly else s: merged if s in wholly else r for s, r in by_spec.items()}
    return [SavedMethod(spec, records) for spec, records in by_spec.items()]


def _has_automatic_samples(record: Explanation, classifier: Classifier) -> bool:
    """Returns whether the record has the number of samples that `samples=auto` gives for its text."""
    spans = tuple((unit.segment, unit.start, unit.end) for unit in record.units)
    for unit, long in product(get_args(UnitKind), LONG_VALUES):
        with suppress(InputError):  # another tool's spec, or a text that cannot be read in this way
            if not isinstance(method := methods.resolve(record.method), Shapley):
                return False
            encoded = classifier.task.encode(_example_of(record), unit, long)
            probe = probe_for(encoded, classifier.vocabulary())
            probe.max_calls = classifier.task.options.max_calls
            automatic = replace(method, samples="auto").with_defaults(probe)
            if encoded.units == spans and automatic.samples == method.samples:
                return True
    return False

"""The words that push hardest for and against each label, across many explanations."""

import unicodedata
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import sqrt
from statistics import fmean

from scipy.special import stdtrit

from whyword.defaults import ANSWERING_TASKS
from whyword.errors import InputError
from whyword.records.explanation import Explanation, Unit
from whyword.records.method_specs import is_signed
from whyword.records.text_names import text_name
from whyword.records.word_summary import Quote, Section, Summary, Word

_EXAMPLES = 3
_CONTEXT = 70  # characters on each side of a word


@dataclass
class _Running:
    """A word's mean and sum of squared deviations so far, and its strongest uses in each direction."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    quotes: list[Quote] = field(default_factory=list)

    def add(self, score: float, quote: Quote) -> None:
        self.count += 1
        step = score - self.mean
        self.mean += step / self.count
        self.squares += step * (score - self.mean)
        insort(self.quotes, quote)
        del self.quotes[_EXAMPLES:-_EXAMPLES]

    def word(self, text: str, least_variance: float) -> Word:
        quotes = (self.quotes[::-1] if self.mean > 0 else self.quotes)[:_EXAMPLES]
        if self.count == 1:
            return Word(text, 1, self.mean, None, None, quotes)
        # Among thousands of rare words some scores agree by chance, so the variance has a floor.
        variance = max(self.squares / (self.count - 1), least_variance)
        margin = float(stdtrit(self.count - 1, 0.975)) * sqrt(variance / self.count)
        return Word(text, self.count, self.mean, self.mean - margin, self.mean + margin, quotes)


@dataclass
class _Group:
    options: list[str]  # those that all its records share
    texts: int = 0
    words: dict[str, _Running] = field(default_factory=lambda: defaultdict(_Running))

    def add(self, explanation: Explanation, units: list[Unit], options: list[str]) -> None:
        self.options = [option for option in self.options if option in options]
        self.texts += 1
        uses = defaultdict(list)
        for unit in units:
            if unit.score is not None:
                uses[unicodedata.normalize("NFC", unit.text.lower())].append((unit.score, unit))
        for word, scored in uses.items():
            score, unit = max(scored, key=lambda use: abs(use[0]))
            self.words[word].add(fmean(use[0] for use in scored), _quote(explanation, unit, score))


def summarize(explanations: Iterable[Explanation], top: int, min_count: int) -> Summary:
    """Makes one section for each model, method and target, because their scores cannot be mixed."""
    groups: dict[tuple[str, str, str, str, str, int], _Group] = {}
    failed, row, repeats = 0, None, Counter[object]()
    for explanation in explanations:
        if explanation.error is not None:
            failed += 1
            continue
        name, _, rest = explanation.method.partition(":")
        options = rest.split(",") if rest else []
        # Shapley's `samples` may follow the text's length, so it tells methods apart only within one row.
        fixed = [o for o in options if not (name in ("shapley", "kernel_shap") and o.startswith("samples="))]
        if row != (row := (explanation.id, explanation.text, explanation.text_pair)):
            repeats.clear()
        spec, answers = f"{name}:{','.join(fixed)}", explanation.task in ANSWERING_TASKS
        explained = explanation.model, spec, explanation.target, explanation.answer, explanation.focus
        repeats[explained] += fixed != options
        key = explanation.model, spec, "the answer" if answers else explanation.target, explanation.task
        for part, units in _parts(explanation):
            group = groups.setdefault((*key, part, repeats[explained]), _Group(options))
            group.add(explanation, units, options)
    if not groups:
        raise InputError(
            f"There is no explanation to summarize ({failed:,} rows had failed). Give a file that has some."
        )
    sections = []
    for (model, spec, target, task, part, _), group in groups.items():
        method = f"{spec.partition(':')[0]}:{','.join(group.options)}".removesuffix(":")
        every = group.words.values()
        pooled = sum(word.squares for word in every) / max(1, sum(word.count - 1 for word in every))
        words = [own.word(text, pooled) for text, own in group.words.items() if own.count >= min_count]
        supporting, opposing = (_strongest(words, sign)[:top] for sign in (1, -1))
        signed = is_signed(method)
        sections.append(Section(model, method, target, signed, group.texts, supporting, opposing, task, part))
    return Summary(sorted(sections, key=lambda s: (s.model, s.method, s.target, s.part)), failed, min_count)


def _parts(explanation: Explanation) -> Iterator[tuple[str, list[Unit]]]:
    """Yields the units that share a section. A question's would crowd out the context's, so they do not."""
    if explanation.task not in ANSWERING_TASKS:
        yield "", list(explanation.units)
        return
    for segment in sorted({0, *(unit.segment for unit in explanation.units)}):
        yield text_name(explanation, segment), [unit for unit in explanation.units if unit.segment == segment]


def _strongest(words: list[Word], sign: int) -> list[Word]:
    """Sorts by the end of the interval nearer to zero, so a rare word needs a steady effect to lead."""

    def evidence(word: Word) -> tuple[float, float]:
        end = word.low if sign > 0 else word.high
        return 0 if end is None else max(0, sign * end), sign * word.mean

    return sorted((word for word in words if sign * word.mean > 0), key=evidence, reverse=True)


def _quote(explanation: Explanation, unit: Unit, score: float) -> Quote:
    text = (explanation.text_pair or "") if unit.segment else explanation.text
    before, after = text[max(0, unit.start - _CONTEXT) : unit.start], text[unit.end : unit.end + _CONTEXT]
    if unit.start > _CONTEXT:
        before = "\u2026" + before[before.find(" ") + 1 :]
    if unit.end + _CONTEXT < len(text):
        after = (after.rpartition(" ")[0] or after) + "\u2026"
    id_ = "" if explanation.id is None else str(explanation.id)
    return Quote(score, id_, before, unit.text, after, text_name(explanation, unit.segment))

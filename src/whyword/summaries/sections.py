"""Sorts many explanations into sections, and ranks the words and phrases of each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from whyword.errors import InputError
from whyword.records.explanation import Explanation, Unit
from whyword.records.method_specs import is_signed
from whyword.records.word_summary import ScoredPhrase, Section, Summary, Word
from whyword.summaries.mean_scores import Flags, MeanScores
from whyword.summaries.phrases import FoundPhrase, find_phrases
from whyword.summaries.scored_texts import ScoredTexts
from whyword.text.segments import DOCUMENT, QUESTION, TOOL_DEFINITION

_PARTS = {DOCUMENT: "documents", QUESTION: "question", TOOL_DEFINITION: "tool definitions"}
_LARGEST_SCORE = 1e100  # whose square can still be summed


class _Key(NamedTuple):
    """What the texts of one section share."""

    model: str
    method: str  # without the options that may follow the text
    target: str
    task: str
    part: str
    repeat: int  # tells apart the explanations of one row that differ only in those options


def summary_of(explanations: Iterable[Explanation], top: int, min_count: int) -> Summary:
    """Makes one section for each model, method and target or contrast, because their scores do not mix."""
    texts: dict[_Key, ScoredTexts] = defaultdict(ScoredTexts)
    shared: dict[_Key, list[str]] = {}  # the options that all the records of a section have
    failed, row, repeats = 0, None, Counter[object]()
    for explanation in explanations:
        if explanation.error is not None:
            failed += 1
            continue
        name, _, rest = explanation.method.partition(":")
        options = rest.split(",") if rest else []
        # Shapley's `samples` may follow the text's length, so it tells methods apart only within one row.
        fixed = [o for o in options if not (name in ("shapley", "kernel_shap") and o.startswith("samples="))]
        if row != (row := (explanation.id, explanation.texts)):
            repeats.clear()
        spec = f"{name}:{','.join(fixed)}"
        explained = explanation.model, spec, explanation.target_name, explanation.answer, explanation.focus
        repeats[explained] += fixed != options
        target = "the answer" if explanation.traits.answers else explanation.target_name
        for part, units in _parts(explanation).items():
            key = _Key(explanation.model, spec, target, explanation.task, part, repeats[explained])
            shared[key] = [option for option in shared.get(key, options) if option in options]
            texts[key].add(explanation, units)
    if not texts:
        raise InputError(
            f"There is no explanation to summarize ({failed:,} rows had failed). Give at least one."
        )
    sections = [_section(key, shared[key], texts[key], top, min_count) for key in texts]
    return Summary(sorted(sections, key=lambda s: (s.model, s.method, s.target, s.part)), failed, min_count)


def _parts(explanation: Explanation) -> Mapping[str, Sequence[Unit]]:
    """Returns the units that share a section. A question's would crowd out the context's, so they do not.

    A list has a section for each role, since "document 2" means nothing from one text to the next.
    """
    if not explanation.traits.answers:
        return {"": explanation.units}
    names = [
        _PARTS.get(role, f"{role} messages") if role else explanation.segment_name(at)
        for at, (_, _, role, _) in enumerate(explanation.segments)
    ]
    parts: dict[str, list[Unit]] = {names[0]: []}
    for unit in explanation.units:
        parts.setdefault(names[unit.segment], []).append(unit)
    return parts


def _section(key: _Key, options: list[str], texts: ScoredTexts, top: int, min_count: int) -> Section:
    uses, name = texts.uses(), key.method.partition(":")[0]
    if not (np.abs(uses.scores) < _LARGEST_SCORE).all():
        raise InputError(
            f"A score of {name!r} for {key.target!r} is not a number, or is too large to average. "
            "Leave that explanation out, or compute it again."
        )
    means = MeanScores(uses.words, uses.texts, uses.scores)
    frequent = means.texts >= min_count
    phrases = find_phrases(texts, means, min_count)
    method = f"{name}:{','.join(options)}".removesuffix(":")
    return Section(
        model=key.model,
        method=method,
        target=key.target,
        signed=is_signed(method),
        texts=texts.count,
        supporting=_strongest_words(texts, means, frequent, 1, top),
        opposing=_strongest_words(texts, means, frequent, -1, top),
        supporting_phrases=_strongest_phrases(texts, phrases, 1, top),
        opposing_phrases=_strongest_phrases(texts, phrases, -1, top),
        words=len(frequent),
        rare_words=int((~frequent).sum()),
        average_size=uses.average_size,
        task=key.task,
        part=key.part,
    )


def _strongest_words(
    texts: ScoredTexts, means: MeanScores, frequent: Flags, sign: int, top: int
) -> list[Word]:
    eligible = np.flatnonzero(frequent & (sign * means.mean > 0))
    ranked = eligible[np.argsort(-sign * means.strength[eligible], kind="stable")][:top]
    spellings, words = list(texts.vocabulary), texts.uses().words
    return [
        Word(spellings[n], examples=texts.quotes(np.flatnonzero(words == n), 1, sign), **_figures(means, n))
        for n in ranked
    ]


def _strongest_phrases(
    texts: ScoredTexts, phrases: list[FoundPhrase], sign: int, top: int
) -> list[ScoredPhrase]:
    side = [phrase for phrase in phrases if phrase.sign == sign]
    return [
        ScoredPhrase(
            texts.spelling(int(phrase.starts[0]), phrase.length),
            examples=texts.quotes(phrase.starts, phrase.length, sign),
            apart=phrase.apart,
            **_figures(phrase.means, phrase.index),
        )
        for phrase in sorted(side, key=lambda phrase: -sign * phrase.means.strength[phrase.index])[:top]
    ]


def _figures(means: MeanScores, index: int) -> dict[str, Any]:
    """Returns the numbers that a word and a phrase both have, by the names of their fields."""
    count, mean, margin = int(means.texts[index]), float(means.mean[index]), float(means.margin[index])
    low, high = (mean - margin, mean + margin) if count > 1 else (None, None)
    return {"texts": count, "mean": mean, "low": low, "high": high, "strength": float(means.strength[index])}

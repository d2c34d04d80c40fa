"""Sorts many explanations into sections, and ranks the words and phrases of each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from whyword.defaults import ANSWERING_TASKS
from whyword.errors import InputError
from whyword.records.explanation import Explanation, Unit
from whyword.records.method_specs import is_signed
from whyword.records.optional_keys import target_name
from whyword.records.text_names import text_name
from whyword.records.word_summary import Phrase, Section, Summary, Word
from whyword.summaries.mean_scores import MeanScores
from whyword.summaries.phrases import FoundPhrase, find_phrases
from whyword.summaries.scored_texts import ScoredTexts

_LARGEST_SCORE = 1e100  # whose square can still be summed


@dataclass
class _Group:
    """The texts of one section."""

    model: str
    method: str  # its name, without options
    target: str
    task: str
    part: str
    options: list[str]  # those that all its records share
    texts: ScoredTexts = field(default_factory=ScoredTexts)


def summarize(explanations: Iterable[Explanation], top: int, min_count: int) -> Summary:
    """Makes one section for each model, method and target or contrast, because their scores do not mix."""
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
        model, task, spec = explanation.model, explanation.task, f"{name}:{','.join(fixed)}"
        explained = model, spec, target_name(explanation), explanation.answer, explanation.focus
        repeats[explained] += fixed != options
        target = "the answer" if task in ANSWERING_TASKS else target_name(explanation)
        for part, units in _parts(explanation):
            key = model, spec, target, task, part, repeats[explained]
            if (group := groups.get(key)) is None:
                group = groups[key] = _Group(model, name, target, task, part, options)
            group.options = [option for option in group.options if option in options]
            group.texts.add(explanation, units)
    if not groups:
        raise InputError(
            f"There is no explanation to summarize ({failed:,} rows had failed). Give at least one."
        )
    sections = [_section(group, top, min_count) for group in groups.values()]
    return Summary(sorted(sections, key=lambda s: (s.model, s.method, s.target, s.part)), failed, min_count)


def _parts(explanation: Explanation) -> Iterator[tuple[str, list[Unit]]]:
    """Yields the units that share a section. A question's would crowd out the context's, so they do not."""
    if explanation.task not in ANSWERING_TASKS:
        yield "", list(explanation.units)
        return
    for segment in sorted({0, *(unit.segment for unit in explanation.units)}):
        yield text_name(explanation, segment), [unit for unit in explanation.units if unit.segment == segment]


def _section(group: _Group, top: int, min_count: int) -> Section:
    texts, uses = group.texts, group.texts.uses()
    if not (np.abs(uses.scores) < _LARGEST_SCORE).all():
        raise InputError(
            f"A score of {group.method!r} for {group.target!r} is not a number, or is too large to average. "
            "Leave that explanation out, or compute it again."
        )
    means = MeanScores.of(uses.words, uses.texts, uses.scores)
    frequent = means.texts >= min_count
    phrases = find_phrases(texts, means, min_count)
    method = f"{group.method}:{','.join(group.options)}".removesuffix(":")
    return Section(
        model=group.model,
        method=method,
        target=group.target,
        signed=is_signed(method),
        texts=texts.count,
        supporting=_strongest_words(texts, means, min_count, 1, top),
        opposing=_strongest_words(texts, means, min_count, -1, top),
        supporting_phrases=_strongest_phrases(texts, phrases, 1, top),
        opposing_phrases=_strongest_phrases(texts, phrases, -1, top),
        words=len(frequent),
        rare_words=int((~frequent).sum()),
        average_size=uses.average_size,
        task=group.task,
        part=group.part,
    )


def _strongest_words(
    texts: ScoredTexts, means: MeanScores, min_count: int, sign: int, top: int
) -> list[Word]:
    eligible = np.flatnonzero((means.texts >= min_count) & (sign * means.mean > 0))
    ranked = eligible[np.argsort(-sign * means.strength[eligible], kind="stable")][:top]
    spellings, words = list(texts.vocabulary), texts.uses().words
    chosen = np.flatnonzero(np.isin(words, ranked))
    chosen = chosen[np.argsort(words[chosen], kind="stable")]
    edges = np.searchsorted(words[chosen], [ranked, ranked + 1])
    return [
        Word(spellings[word], examples=texts.quotes(chosen[first:last], 1, sign), **_figures(means, word))
        for word, first, last in zip(ranked, *edges, strict=True)
    ]


def _strongest_phrases(texts: ScoredTexts, phrases: list[FoundPhrase], sign: int, top: int) -> list[Phrase]:
    own = [phrase for phrase in phrases if phrase.sign == sign]
    return [
        Phrase(
            texts.spelling(int(phrase.starts[0]), phrase.length),
            examples=texts.quotes(phrase.starts, phrase.length, sign),
            apart=phrase.apart,
            **_figures(phrase.means, phrase.index),
        )
        for phrase in sorted(own, key=lambda phrase: -sign * phrase.means.strength[phrase.index])[:top]
    ]


def _figures(means: MeanScores, index: int) -> dict[str, Any]:
    """Returns the numbers that a word and a phrase both have, by the names of their fields."""
    count, mean, margin = int(means.texts[index]), float(means.mean[index]), float(means.margin[index])
    low, high = (mean - margin, mean + margin) if count > 1 else (None, None)
    return {"texts": count, "mean": mean, "low": low, "high": high, "strength": float(means.strength[index])}

"""Converts explanations to the types of pandas and shap, which are imported only here."""

import html
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from itertools import groupby, pairwise
from typing import Any

from whyword.errors import ExplanationWarning, InputError, first_line
from whyword.records.explanation import Explanation
from whyword.records.optional_keys import Sentence

_COLUMNS = (
    *("id", "model", "method", "target", "probability", "label"),
    *("segment", "start", "end", "text", "score", "warnings", "error"),
)
_SENTENCE_COLUMNS = (
    *("id", "model", "method", "text", "argument"),
    *("verdict", "support", "effect", "sources", "error"),
)
_TASK_COLUMNS = "answer", "focus_start", "focus_end"
# A failed text has no numbers. These types keep the other rows' whole numbers whole.
_TYPES = dict.fromkeys(["segment", "start", "end", "focus_start", "focus_end"], "Int64")
_TYPES |= dict.fromkeys(["probability", "score", "effect"], "float64")
_BETWEEN_TEXTS = " || "


def to_frame(explanations: Explanation | Iterable[Explanation], *, by_sentence: bool = False) -> Any:
    """Returns a pandas DataFrame with a row for each unit, and one for each text that failed.

    The columns are `id`, `model`, `method`, `target`, its `probability` and the true `label`; the unit's
    `segment`, `start`, `end`, `text` and `score`; `warnings` and `error`. Where some explanation has them,
    `answer`, `focus_start`, `focus_end`, `against`, `pairs`, the unit's `effect` and the other cells of its
    table's row follow. `pairs` lists the later units that this one is paired with, each with the pair's
    score. A cell whose name is taken gets the prefix `columns.`.

    A list adds its segment's `role`. Verdicts add `source_of`, the sentences of the answer that rest on the
    unit, and `verdicts`, a list of each sentence's `text`, `argument`, `verdict`, `support` and `effect`.

    With `by_sentence`, a row is a sentence or an argument of an answer, or a text that failed. It has `id`,
    `model`, `method`, those five values, the texts of its `sources`, `error` and the other cells.

    Raises:
        InputError: pandas is not installed, something else than explanations is given, or `by_sentence` is
            asked of an explanation without verdicts.
    """
    pandas = _imported("pandas", "to_frame")
    given = list(explanations) if isinstance(explanations, Iterable) else [explanations]
    for each in given:
        if not isinstance(each, Explanation):
            raise InputError(
                f"to_frame takes explanations, not a {type(each).__name__}. "
                "Give the results of explain, explain_many or read."
            )
    if by_sentence:
        return _sentences_frame(pandas, given)
    further = ["against"] * any(e.against is not None for e in given)
    further += ["pairs"] * any(e.interactions for e in given)
    further += ["effect"] * any(unit.effect is not None for e in given for unit in e.units)
    further += ["role"] * any(e.is_list for e in given)
    further += ["source_of", "verdicts"] * any(map(verdicts_of, given))
    names = _names_of_cells(given, {*_COLUMNS, *_TASK_COLUMNS, *further})
    rows = [
        row | {names[name]: cell for name, cell in e.columns.items()} for e in given for row in rows_of(e)
    ]
    tasks = [column for column in _TASK_COLUMNS if any(row[column] is not None for row in rows)]
    columns = [*_COLUMNS, *tasks, *further]
    frame = pandas.DataFrame(rows, columns=[*columns, *names.values()])
    return frame.astype({column: kind for column, kind in _TYPES.items() if column in columns})


def _sentences_frame(pandas: Any, given: list[Explanation]) -> Any:
    names, rows = _names_of_cells(given, set(_SENTENCE_COLUMNS)), list[dict[str, Any]]()
    for e in given:
        shared = {names[name]: cell for name, cell in e.columns.items()}
        shared |= {"id": e.id, "model": e.model or None, "method": e.method or None, "error": e.error}
        if not (verdicts := verdicts_of(e)) and e.error is None:
            raise InputError(
                f"The explanation{'' if e.id is None else f' of {e.id!r}'} has no verdicts. Explain a "
                "language model's answer with by_sentence=True, or drop by_sentence here."
            )
        sources = [{"sources": [e.units[unit].text for unit in _sources(each)]} for each in e.sentences]
        rows += [shared | verdict | own for verdict, own in zip(verdicts, sources, strict=True)] or [shared]
    frame = pandas.DataFrame(rows, columns=[*_SENTENCE_COLUMNS, *names.values()])
    return frame.astype({"support": "float64", "effect": "float64"})


def verdicts_of(e: Explanation) -> list[dict[str, Any]]:
    """Returns the cells of each sentence of the answer, or nothing if none has a verdict."""
    keys, sentences = ("argument", "verdict", "support", "effect"), e.sentences
    cells = [{"text": _text(e, each), **{key: getattr(each, key) for key in keys}} for each in sentences]
    return cells if any(each.verdict for each in sentences) else []


def _text(e: Explanation, sentence: Sentence) -> str:
    return (e.answer or "")[slice(*sentence.focus)]


def _sources(sentence: Sentence) -> tuple[int, ...]:
    return sentence.sources if sentence.verdict == "sourced" else ()


def _names_of_cells(explanations: list[Explanation], taken: set[str]) -> dict[str, str]:
    """Returns the frame's name for each of the rows' other cells."""
    names = {name: name for explanation in explanations for name in explanation.columns}
    for name in names.keys() & taken:
        free = f"columns.{name}"
        while free in names:
            free = f"columns.{free}"
        names[name] = free
    return names


def rows_of(e: Explanation) -> Iterator[dict[str, Any]]:
    """Yields a table's cells for each unit, or one row if the explanation has no unit."""
    focus_start, focus_end = e.focus or (None, None)
    shared = {
        "id": e.id,
        "model": e.model or None,
        "method": e.method or None,
        "target": e.target or None,
        "probability": e.probabilities.get(e.target),
        "label": e.label,
        "warnings": " ".join(e.warnings) or None,
        "error": e.error,
        "answer": e.answer,
        "focus_start": focus_start,
        "focus_end": focus_end,
        "against": e.against,
        "verdicts": verdicts_of(e) or None,
    }
    source_of: dict[int, list[str]] = {}
    for sentence in e.sentences:
        for source in _sources(sentence):
            source_of.setdefault(source, []).append(_text(e, sentence))
    pairs: dict[int, list[dict[str, Any]]] = {}
    for (first, second), score in e.interactions:
        pairs.setdefault(first, []).append(replace(e.units[second], score=score, effect=None).to_dict())
    for index, unit in enumerate([vars(unit) for unit in e.units] or [{}]):
        role = e.segments[unit["segment"]].role if unit else None
        yield shared | unit | {"pairs": pairs.get(index), "role": role, "source_of": source_of.get(index)}


def to_shap(explanation: Explanation) -> Any:
    shap = _imported("shap", "to_shap")
    import numpy as np  # `import whyword` has no need of it

    if explanation.error is not None or not explanation.units:
        cause = explanation.error or "It has no units."
        raise InputError(f"This explanation has no scores to convert. {cause}")
    units = sorted(explanation.units, key=lambda unit: (unit.segment, unit.start))
    if unseen := sum(unit.score is None for unit in units):
        message = f"The model never saw {unseen:,} of the units. shap needs a number, so they get 0."
        warnings.warn(message, ExplanationWarning, stacklevel=3)
    pieces: list[str] = []
    for segment, members in groupby(units, key=lambda unit: unit.segment):
        text = explanation.texts[segment]
        if pieces:
            pieces[-1] += _BETWEEN_TEXTS
        # shap joins the pieces with nothing between them, so each runs up to the start of the next.
        edges = [0, *[unit.start for unit in members][1:], len(text)]
        pieces += [text[start:end] for start, end in pairwise(edges)]
    values = shap.Explanation(
        values=np.array([unit.score or 0 for unit in units], dtype=float),
        base_values=0.0,
        data=np.array(pieces, dtype=object),
        feature_names=[unit.text for unit in units],
    )
    # shap's constructor fails on a single name. Its plot escapes the text, but not this name.
    values.output_names = html.escape(explanation.target_name, quote=False)
    return values


def _imported(library: str, function: str) -> Any:
    try:
        return import_module(library)
    except ImportError as error:
        raise InputError(
            f"{function} needs {library} ({first_line(error)}). Install it with: pip install {library}"
        ) from error

"""Sorts explanations into the groups that are drawn side by side."""

from collections.abc import Iterable
from itertools import groupby

from whyword.records.explanation import Explanation
from whyword.render.explanation.view import View


def by_text(explanations: Iterable[Explanation]) -> list[list[View]]:
    """Groups consecutive explanations that share a text, a model and what is explained.

    Each method gives its own verdicts, so an explanation that is drawn as a conversation stands alone.
    """

    def shared(view: View) -> object:
        e = view.explanation
        if view.is_cited or view.is_pinned:
            return view
        return e.id, e.texts, e.model, e.target, e.against, e.answer, e.focus, e.error

    groups = [list(group) for _, group in groupby(map(View, explanations), shared)]
    for views in groups:  # the methods share one answer, so its sentences must be cut in the same way
        first = next((each.sentences for each in views if each.sentences), [])
        for each in views:
            if [sentence.focus for sentence in each.sentences] != [sentence.focus for sentence in first]:
                each.sentences = []
    return groups


def several_models(explanations: Iterable[Explanation]) -> bool:
    return len({each.model for each in explanations if each.error is None}) > 1

"""Prepares the answer that heads a picture, with the sentences that a reader can choose."""

from collections.abc import Iterator
from typing import NamedTuple

from whyword.render.explanation.captions import log_probability
from whyword.render.explanation.view import View
from whyword.render.formatting import number, one_line, shortened
from whyword.render.marks import Cut, answer_cuts

SOURCES = "Strongest source of each sentence of the answer"
_NO_SOURCE = "nothing in the context supports it"


class Run(NamedTuple):
    """A sentence of the answer, or the text between two, which has no `sentence` number and no caption."""

    cut: Cut
    sentence: int | None
    caption: str


class Answer(NamedTuple):
    question: str
    runs: list[Run]
    caption: str  # says what the scores explain while no sentence is chosen
    button: str  # the name of the button that ends a choice, or empty if there is nothing to choose
    hint: str


def answer(views: list[View]) -> Answer:
    """Returns the answer that the views share. The sentences are those of the first view that has any."""
    first = views[0].explanation
    sentences = next((view.sentences for view in views if view.sentences), [])
    captions = {n: _caption(f"sentence {n + 1}", log_probability(s.score)) for n, s in enumerate(sentences)}
    return Answer(
        question=shortened(one_line(" ".join(first.texts[1:])), 300),
        runs=[Run(cut, n, "" if n is None else captions[n]) for n, cut in answer_cuts(first, sentences)],
        caption=_caption(views[0].subject, views[0].prediction),
        button=("Marked phrase" if first.focus else "Whole answer") if sentences else "",
        hint="Choose a sentence of the answer to see its sources." if sentences else "",
    )


def sources(view: View) -> Iterator[tuple[str, str]]:
    """Yields each sentence of the answer, with the score and text of its strongest source in the context."""
    context = [piece for piece in view.pieces if piece.segment == 0]
    for sentence in view.sentences:
        text = (view.explanation.answer or "")[slice(*sentence.focus)]
        scored = ((piece.score_for(sentence) or 0, piece.text) for piece in context)
        score, source = max(scored, key=lambda pair: pair[0], default=(0, ""))
        yield (
            shortened(one_line(text.strip())),
            f"{number(score)} {shortened(source)}" if score > 0 else _NO_SOURCE,
        )


def _caption(subject: str, prediction: str) -> str:
    return f"Explaining {subject}, {prediction}."

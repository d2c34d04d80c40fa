"""Prepares the answer that heads a picture, with the sentences that a reader can choose."""

from collections.abc import Iterator

from whyword.render.explanation.captions import log_probability
from whyword.render.explanation.pairs import prefix
from whyword.render.explanation.view import View
from whyword.render.formatting import number, one_line, shortened
from whyword.render.marks import answer_cuts

SOURCES = "Strongest source of each sentence of the answer"


class ShownAnswer:
    """The answer that the views share, with the sentences of the first view that has any.

    Attributes:
        runs: Each sentence with its number and its caption, and the text between them, which has neither.
        prefix: The start of the sentences' ids.
        caption: What the scores explain while no sentence is chosen.
        button: The name of the button that ends a choice, or empty if there is nothing to choose.
    """

    def __init__(self, views: list[View]) -> None:
        first = views[0].explanation
        sentences = next((view.sentences for view in views if view.sentences), [])
        named = [(f"Explaining sentence {n}", log_probability(s.score)) for n, s in enumerate(sentences, 1)]
        about = [", ".join(filter(None, parts)) + "." for parts in named]
        self.prefix = prefix(views[0])
        self.question = views[0].question
        self.runs = [(cut, n, "" if n is None else about[n]) for n, cut in answer_cuts(first, sentences)]
        self.caption = views[0].explaining
        self.button = ("Marked phrase" if first.focus else "Whole answer") if sentences else ""
        self.hint = "Choose a sentence of the answer to see its sources." if sentences else ""


def sources(view: View) -> Iterator[tuple[str, str]]:
    """Yields each sentence of the answer, with the score and text of its strongest source in the context."""
    context = [piece for piece in view.pieces if view.in_context[piece.segment]]
    for sentence in view.sentences:
        text = (view.explanation.answer or "")[slice(*sentence.focus)]
        scored = (
            (piece.score_for(sentence) or 0, piece.text)
            for piece in context
            if sentence.verdict != "unsourced"
        )
        score, source = max(scored, key=lambda pair: pair[0], default=(0, ""))
        found = f"{number(score)} {shortened(source)}" if score > 0 else "nothing in the context supports it"
        yield shortened(one_line(text.strip())), found

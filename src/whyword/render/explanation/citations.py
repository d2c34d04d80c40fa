"""Prepares the citations of an answer: each sentence or argument, with the passages that it rests on."""

from collections import Counter
from collections.abc import Iterator
from string import ascii_uppercase
from typing import NamedTuple

from whyword.records.optional_keys import Sentence
from whyword.render.explanation.captions import log_probability
from whyword.render.explanation.view import DrawnUnit, View
from whyword.render.formatting import LONGEST_LISTED, counted, one_line, shortened
from whyword.render.marks import Cut, cut

MEANING = "A verdict says what a sentence rests on, not whether it is true."
NO_SOURCE = "no passage was found that it rests on"
REASONS = {"unsourced": NO_SOURCE, "untested": "its sources could not be tested"}  # for having no source
_LONGEST_QUOTED, _LONGEST_LINE = 200, 60  # characters


class Source(NamedTuple):
    """A passage that some sentence rests on. Short units that follow each other make one passage."""

    label: str  # a letter, as a number would be taken for a document's or a message's
    places: tuple[int, ...]  # among the view's pieces
    segment: int
    name: str  # of its segment
    quote: str


class Citation(NamedTuple):
    """A sentence of the answer, or the value of a tool call's `argument`."""

    text: Cut
    argument: str
    verdict: str  # "untested" if only other sentences have one, and empty if none has
    sources: list[Source]
    deletion: str  # what deleting the sources did, if the record says
    caption: str  # what a page says while the sentence is chosen

    @property
    def lines(self) -> list[tuple[str, str]]:
        """The sources' names and quotes. Short quotes from one segment share a line."""
        lines: list[tuple[str, str]] = []
        for source in self.sources:
            name, quote = lines[-1] if lines else ("", "")
            if name == source.name and len(quote + source.quote) < _LONGEST_LINE:
                lines[-1] = name, f"{quote} | {source.quote}"
            else:
                lines.append((source.name, source.quote))
        return lines


class Citations:
    """Holds a citation for each of the view's `sentences`, and all their `sources`."""

    def __init__(self, view: View) -> None:
        self._view, self._pieces = view, view.pieces
        self._place_of = {unit: place for place, piece in enumerate(view.pieces) for unit in piece.units}
        self._by_places: dict[tuple[int, ...], Source] = {}
        self.sentences = [self._citation(each) for each in view.sentences]
        self.sources = list(self._by_places.values())

    @property
    def summary(self) -> str:
        """Counts the unsourced sentences, as in "1 of 3 sentences is unsourced."."""
        kinds = sorted({"argument" if each.argument else "sentence" for each in self.sentences}, reverse=True)
        nouns, total = " and ".join(f"{kind}s" for kind in kinds), len(self.sentences)
        counts = Counter(each.verdict for each in self.sentences)
        if total == 1:
            return f"The {kinds[0]} is {self.sentences[0].verdict}."
        if counts["sourced"] == total:
            return f"{'Both' if total == 2 else f'All {total:,}'} {nouns} are sourced."
        return " ".join(
            f"{count:,} of {total:,} {nouns} {'is' if count == 1 else 'are'} {verdict}."
            for verdict in REASONS
            if (count := counts[verdict])
        )

    def _citation(self, sentence: Sentence) -> Citation:
        e, verdict = self._view.explanation, sentence.verdict or "untested" * self._view.has_verdicts
        sources = [self._source(places) for places in self._passages(sentence) if verdict == "sourced"]
        deletion = _deletion(sentence, len(sources)) if sources else ""
        if verdict in REASONS:
            caption = f"{verdict.capitalize()}: {REASONS[verdict]}."
        elif verdict:
            support = "" if sentence.support is None else f"Its support is {sentence.support:.2f} out of 1."
            parts = f"It rests on {counted(len(sources), 'passage')}.", deletion, support
            caption = " ".join(filter(None, parts))
        else:
            caption = ", ".join(filter(None, ["It has no verdict", log_probability(sentence.score)])) + "."
        text = cut(e.answer or "", sentence.focus, e.focus, one_line)
        return Citation(text, one_line(sentence.argument or ""), verdict, sources, deletion, caption)

    def _passages(self, sentence: Sentence) -> Iterator[tuple[int, ...]]:
        """Yields the places of each passage of the sentence's sources, strongest first."""
        ranked = list(dict.fromkeys(self._place_of[u] for u in sentence.sources if u in self._place_of))
        runs: list[list[int]] = []
        for place in sorted(ranked):
            if runs and runs[-1][-1] == place - 1 and self._fit_together([*runs[-1], place]):
                runs[-1].append(place)
            else:
                runs.append([place])
        run_of = {place: tuple(run) for run in runs for place in run}
        yield from dict.fromkeys(run_of[place] for place in ranked)

    def _fit_together(self, places: list[int]) -> bool:
        pieces = [self._pieces[place] for place in places]
        return pieces[0].segment == pieces[-1].segment and len(_joined(pieces)) <= LONGEST_LISTED

    def _source(self, places: tuple[int, ...]) -> Source:
        pieces = [self._pieces[place] for place in places]
        segment, quote = pieces[0].segment, shortened(_joined(pieces), _LONGEST_QUOTED)
        source = Source(_letters(len(self._by_places)), places, segment, self._view.name(segment), quote)
        return self._by_places.setdefault(places, source)


def _deletion(sentence: Sentence, passages: int) -> str:
    """A served model that gives no log-probability has confirmed the sources by answering again."""
    them, score, effect = "it" if passages == 1 else "them", sentence.score, sentence.effect
    if effect is None:
        return f"Asked again without {them}, the model no longer says this." if score is None else ""
    fall = f"by {effect:z.1f}" if score is None else f"from {score:z.1f} to {score - effect:z.1f}"
    return f"Without {them}, the log-probability falls {fall}."


def _letters(index: int) -> str:
    """Counts as a spreadsheet's columns do: A to Z, and then AA."""
    return (_letters(index // 26 - 1) if index >= 26 else "") + ascii_uppercase[index % 26]


def _joined(pieces: list[DrawnUnit]) -> str:
    return "".join(" " * bool(piece.gap) + piece.text for piece in pieces).strip()

"""One search for flips, from the checks of its arguments to its record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import regex

from whyword.attribution.explainer import require_classifier
from whyword.data.example import Example
from whyword.errors import InputError, require_at_least
from whyword.flips.edits import Choice, Edits
from whyword.flips.fill import SUGGESTIONS, FillModel, load_fill_model
from whyword.flips.goal import Goal
from whyword.flips.guide import guide
from whyword.flips.search import Searcher
from whyword.flips.trials import Trials
from whyword.methods.coalitions import Floats
from whyword.model import scheduler
from whyword.model.classifier import Classifier
from whyword.model.network.borrowing import plain_torch
from whyword.model.requests import Progress
from whyword.model.tokens import check_long, checked_texts
from whyword.probe.cache import Cache
from whyword.probe.multipart import probe_for
from whyword.records.flips import MAX_CALLS, Flip, Flips, FlipSearch
from whyword.text.segments import keys_of


@dataclass(frozen=True)
class FlipRequest:
    """The arguments of `flip`. Making one checks those that can be checked without a model."""

    example: Example
    target: str | int | None
    max_calls: int | None
    top: int
    long: Any

    def __post_init__(self) -> None:
        if self.example.is_list:
            raise InputError(
                "flip edits a text or a pair, not a list of documents or messages. Use explain, which finds "
                "the sources of an answer by deleting them."
            )
        checked_texts(self.example.texts)
        require_at_least(1, max_calls=self.max_calls)
        require_at_least(1, required=True, top=self.top)
        check_long(self.long)

    def run(self, classifier: Classifier, fill_model: Any = None, progress: Progress | None = None) -> Flips:
        target = self._checked_target(classifier)
        # A model that must first find its answer, or the word to tag, runs a second time to score it.
        traits = classifier.traits
        first_calls = 2 if traits.answers or (traits.labels_a_word and self.example.focus is None) else 1
        max_calls, notes = self._budget(first_calls, classifier.task.options.max_calls)
        fill = None if fill_model is None else load_fill_model(fill_model, classifier.device)
        classifier.forget()
        with plain_torch():
            encoded, cache = classifier.task.encode(self.example, "word", self.long), Cache()
        first = probe_for(encoded, classifier.vocabulary(), cache=cache).predict()
        logits = scheduler.result_of(classifier.engine, first)
        goal, place = Goal(encoded.head, logits, target), encoded.subject.get("focus")
        edits = Edits(self.example.texts, encoded.units, place and tuple(place))
        trials = Trials(classifier, edits, goal, self.long, max_calls, first_calls, progress)
        scores, guide_name = guide(encoded, cache, trials)
        guide_calls = trials.calls - first_calls
        fill_calls = _add_replacements(edits, fill, scores, trials.left) if fill else 0
        searcher = Searcher(trials, scores)
        found = searcher.run(self.top)
        incomplete, seen = searcher.first_incomplete_size(), searcher.flips()
        largest = max(map(len, trials.outcomes))
        notes += [*encoded.warnings, *trials.warnings, *_new_warnings(found, trials, encoded.warnings)]
        search = FlipSearch(
            calls=trials.calls,
            max_calls=max_calls,
            guide=guide_name,
            guide_calls=guide_calls,
            words=len(edits.editable),
            replacements=sum(bool(edit.replacement) for edit in edits.all),
            fill_model=fill.name if fill else None,
            fill_calls=fill_calls,
            complete=largest if incomplete is None else incomplete - 1,
            exhausted=incomplete is None,
            largest=largest,
            unchecked=len(seen[0]) if seen and (not found or len(seen[0]) < len(found[0])) else None,
        )
        return Flips(
            model=classifier.name,
            task=classifier.task.name,
            **keys_of(edits.texts),
            focus=edits.focus,
            label=goal.original.label,
            probability=goal.original.probability,
            labels=goal.original.labels,
            target=None if target is None else classifier.labels[target],
            flips=tuple(_flip(choice, trials, len(found[0]), search) for choice in found),
            search=search,
            warnings=tuple(dict.fromkeys([*classifier.warnings, *notes])),
        )

    def _checked_target(self, classifier: Classifier) -> int | None:
        """Refuses a model that cannot serve the request, and returns the target's position."""
        require_classifier(classifier)
        kind = classifier.task.model_kind
        if classifier.head is not None and not classifier.head.decides:
            raise InputError(
                f"This {kind} gives a score and chooses no label, so there is nothing to flip. Use explain, "
                "to see which words raise or lower the score."
            )
        if self.example.focus is not None and not classifier.traits.labels_a_word:
            raise InputError(f"To flip a {kind} takes no focus, which is for a token classifier. Drop it.")
        if self.target is None:
            return None
        if classifier.head is None:
            raise InputError(f"A {kind} has no labels to reach: any other answer is a flip. Drop the target.")
        return classifier.head.index(self.target)

    def _budget(self, least: int, limit: int | None) -> tuple[int, list[str]]:
        """Returns the most calls, and a warning if the `limit` of `load` is less than was asked for."""
        if (wanted := int(self.max_calls or MAX_CALLS)) < least:
            raise InputError(f"This model needs {least} calls for the text itself. Raise max_calls.")
        if limit is None or wanted <= limit:
            return wanted, []
        warning = f"The function was loaded with max_calls={limit}, so the search makes no more than that."
        return int(limit), [warning] if self.max_calls else []


def _add_replacements(edits: Edits, fill: FillModel, scores: Floats, budget: int) -> int:
    """Adds suggestions for the strongest words, twice as many as can be tried. Returns how many words."""
    places = {i: (edits.texts[s], start, end) for i in edits.editable for s, start, end in [edits.words[i]]}
    words = [i for i, (text, start, end) in places.items() if any(map(str.isalnum, text[start:end]))]
    strongest = sorted(words, key=lambda word: -abs(scores[word]))[: 2 * budget // SUGGESTIONS]
    edits.add({word: fill.suggestions(*places[word]) for word in strongest})
    return len(strongest)


def _new_warnings(found: Sequence[Choice], trials: Trials, original: Sequence[str]) -> Iterator[str]:
    """Yields the flips' warnings, except those that the original text has too, perhaps with other numbers."""
    known = {regex.sub(r"[\d,]", "", message) for message in original}
    for number, choice in enumerate(found, 1):
        for message in trials.outcomes[choice].warnings:
            if regex.sub(r"[\d,]", "", message) not in known:
                yield f"Flip {number}: {message}"


def _flip(choice: Choice, trials: Trials, fewest: int, search: FlipSearch) -> Flip:
    edits, outcome = trials.edits, trials.outcomes[choice]
    return Flip(
        **keys_of(edits.applied(choice)),
        label=outcome.label,
        probability=outcome.probability,
        labels=outcome.labels,
        edits=tuple(sorted(edits.all[edit] for edit in choice)),
        shortest=len(choice) == fewest and fewest <= search.complete + 1 and search.unchecked is None,
    )

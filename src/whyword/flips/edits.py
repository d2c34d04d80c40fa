"""The edits that a search may make to one example, and the texts that they give."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product

from whyword.records.flips import Edit
from whyword.text.deletion import edited
from whyword.text.segments import Texts
from whyword.text.units import Span

Choice = frozenset[int]  # some edits, by their positions in `Edits.all`


class Edits:
    """Each word can be deleted or replaced, except the words of the focus. No text may become empty.

    Attributes:
        editable: The positions in `words` of the words outside the focus.
        all: Every possible edit.
        word_of: For each edit, the position of its word.
    """

    def __init__(self, texts: Texts, words: Sequence[Span], focus: tuple[int, int] | None) -> None:
        self.texts, self.words, self.focus = texts, words, focus
        self._places = [[(w.start, w.end) for w in words if w.segment == s] for s in range(len(texts))]
        start, end = focus or (0, 0)
        self.editable = [i for i, w in enumerate(words) if w.segment or w.end <= start or end <= w.start]
        self.all: list[Edit] = []
        self.word_of: list[int] = []
        self._by_word: dict[int, list[int]] = {}
        self.add({i: [""] for i in self.editable if len(self._places[words[i].segment]) > 1})

    def add(self, replacements: Mapping[int, Sequence[str]]) -> None:
        """Adds edits, by the positions of their words."""
        for word, suggested in replacements.items():
            for replacement in suggested:
                self._by_word.setdefault(word, []).append(len(self.all))
                self.all.append(Edit(*self.words[word], replacement))
                self.word_of.append(word)

    def put_first(self, edits: Sequence[int]) -> None:
        """Makes `of_size` begin with the words of these edits, in their order."""
        self._by_word = {self.word_of[edit]: [] for edit in edits} | self._by_word

    def allows(self, choice: Choice) -> bool:
        """Returns whether the edits are of different words, and leave a word in each text."""
        if len({self.word_of[edit] for edit in choice}) < len(choice):
            return False
        if len(choice) < min(len(places) for places in self._places if places):
            return True
        deleted = Counter(self.all[edit].segment for edit in choice if not self.all[edit].replacement)
        return all(count < len(self._places[segment]) for segment, count in deleted.items())

    def of_size(self, size: int) -> Iterator[Choice]:
        """Yields every allowed choice of that many edits."""
        for groups in combinations(self._by_word.values(), size):
            yield from filter(self.allows, map(frozenset, product(*groups)))

    def applied(self, choice: Choice) -> Texts:
        changes: list[dict[int, str]] = [{} for _ in self.texts]  # by the word's position in its own text
        for edit in choice:
            segment, _, _, replacement = self.all[edit]
            changes[segment][self.word_of[edit] - sum(map(len, self._places[:segment]))] = replacement
        return tuple(
            edited(text, places, changed) if changed else text
            for text, places, changed in zip(self.texts, self._places, changes, strict=True)
        )

    def moved_focus(self, choice: Choice, text: str) -> tuple[int, int]:
        """Finds the focus in the edited text, by the characters before it that are not white space."""
        assert self.focus is not None
        start, end = self.focus
        earlier = [self.all[edit] for edit in choice if self.all[edit].end <= start]
        growth = sum(len(edit.replacement) - (edit.end - edit.start) for edit in earlier)
        before = len("".join(self.texts[0][:start].split())) + growth
        moved = [offset for offset, character in enumerate(text) if not character.isspace()][before]
        return moved, moved + end - start

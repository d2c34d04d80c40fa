"""Lays out an audit's confusion matrix, and finds the cells in which a row counts."""

from whyword.records.audit import Audit
from whyword.records.audit_parts import NO_LABEL, Detail
from whyword.render.audit import limits
from whyword.render.audit.formatting import name
from whyword.render.colours import themed_tint

Pair = tuple[str, str]  # a true label and a predicted one


class Confusion:
    """The counts by pair of labels. A multi-label model's missed and added labels pair with `NO_LABEL`."""

    def __init__(self, audit: Audit) -> None:
        rows = audit.confusion or {}
        self._multi_label = audit.multi_label
        self.counts = {(true, given): n for true, row in rows.items() for given, n in row.items() if n}
        self.labels = list(dict.fromkeys([*audit.labels, *(label for pair in self.counts for label in pair)]))
        self._places = {label: index for index, label in enumerate(self.labels)}
        is_square = audit.confusion is not None and not audit.multi_label
        self.is_drawn = is_square and len(self.labels) <= limits.MATRIX_LABELS

    def key(self, pair: Pair) -> str:
        """Names a cell in the page's address, by the positions of its labels."""
        return "cell-{}-{}".format(*(self._places[label] for label in pair))

    def title(self, pair: Pair) -> str:
        true, given = map(name, pair)
        if not self._multi_label:
            return f"Labelled {true}, predicted {given}"
        if pair[0] == NO_LABEL:
            return f"{given} wrongly added"
        return f"{true} missed" if pair[1] == NO_LABEL else f"{true} found"

    def pairs_of(self, detail: Detail) -> list[Pair]:
        true, given = detail["labels"], detail["predicted"]
        if true is None:
            return []
        if not self._multi_label:
            return list(zip(true, given, strict=False))
        added = [(NO_LABEL, label) for label in given if label not in true]
        return [(label, label if label in given else NO_LABEL) for label in true] + added

    def mistakes(self) -> list[Pair]:
        """Returns the cells that hold errors, commonest first."""
        return sorted((pair for pair in self.counts if pair[0] != pair[1]), key=lambda p: -self.counts[p])

    def squares(self) -> list[list[tuple[str, int, str]]]:
        """Returns each cell's key, count and colour, by true label. Errors are orange, on their own scale."""
        counts, grid = self.counts, [[(true, given) for given in self.labels] for true in self.labels]
        right = max((counts.get((label, label), 0) for label in self.labels), default=0) or 1
        wrong = max((counts[pair] for pair in self.mistakes()), default=1)

        def square(pair: Pair) -> tuple[str, int, str]:
            count = counts.get(pair, 0)
            strength = 0.4 * count / right if pair[0] == pair[1] else -0.15 - 0.65 * count / wrong
            return self.key(pair), count, themed_tint(strength)

        return [list(map(square, row)) for row in grid]

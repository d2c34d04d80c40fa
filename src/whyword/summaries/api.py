"""`whyword.summarize`, which takes explanations or their file and needs neither the model nor torch."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from whyword.errors import InputError, require_at_least
from whyword.records.explanation import Explanation
from whyword.records.files import read_explanations
from whyword.records.word_summary import Summary
from whyword.summaries.sections import summary_of


def summarize(
    explanations: Explanation | Iterable[Explanation] | str | os.PathLike[str],
    *,
    top: int = 10,
    min_count: int | None = None,
) -> Summary:
    """Finds the words and phrases that push hardest for and against each label, across many texts.

    The result prints as tables, shows itself in a notebook, and has `to_dict`.

    Args:
        explanations: Results of `explain` or `explain_many`, or the path of a .jsonl file that holds them.
            Rows that had failed are left out and counted.
        top: How many words to list on each side, and how many phrases at most.
        min_count: Words and phrases that occur in fewer texts are left out. The default is 2, or 1 if
            `explanations` is one Explanation.

    Raises:
        InputError: There is no explanation, something else is among them, or the file cannot be read.
    """
    if min_count is None:
        min_count = 1 if isinstance(explanations, Explanation) else 2
    require_at_least(1, required=True, top=top, min_count=min_count)
    return summary_of(_each(explanations), int(top), int(min_count))


def _each(given: object) -> Iterator[Explanation]:
    if isinstance(given, str | os.PathLike):
        given = read_explanations(Path(given))
    for item in given if isinstance(given, Iterable) else [given]:
        if not isinstance(item, Explanation):
            raise InputError(
                f"Cannot summarize a value of type {type(item).__name__}. Give results of explain or "
                "explain_many, or the path of one .jsonl file that holds them."
            )
        yield item

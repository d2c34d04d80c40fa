"""The names by which pictures and summaries tell an explanation's two texts apart."""

from whyword.defaults import ANSWERING_TASKS
from whyword.records.explanation import Explanation


def text_name(explanation: Explanation, segment: int) -> str:
    """Returns the name of the text (segment 0) or of its pair (1). A text on its own needs none."""
    if explanation.task in ANSWERING_TASKS:
        return "question" if segment else "context"
    if explanation.text_pair is None:
        return ""
    return "second text" if segment else "first text"

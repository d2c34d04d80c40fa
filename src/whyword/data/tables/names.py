"""The names that people give their columns. In each group, the first wins over the others."""

import re
from functools import lru_cache

from whyword.data.tables.layout import Layout

TEXT = (
    *("text", "texts", "sentence", "review", "content", "comment", "tweet", "message", "document", "body"),
    *("review_text", "comment_text", "tweet_text", "full_text", "input_text", "utterance", "feedback"),
    *("věta", "recenze", "komentář", "obsah"),
)
PAIR = ("text_pair", "pair")
PAIRS = (
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("sentence_a", "sentence_b"),
    ("question1", "question2"),
    ("text1", "text2"),
    ("text_a", "text_b"),
    ("question", "sentence"),
)
ID = ("id", "idx", "uid", "guid", "uuid", "row_id", "doc_id", "example_id", "pair_id")
LABEL = ("label", "labels", "gold_label", "class", "category", "categories", "sentiment", "target")
RATIONALE = ("rationale", "rationales", "spans", "evidence", "highlights")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A name without what people vary freely: case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", name).casefold()


TEXT_KEYS = frozenset(map(key, TEXT + sum(PAIRS, ())))
_KEYS = TEXT_KEYS | frozenset(map(key, PAIR + ID + LABEL + RATIONALE))


def given(layout: Layout) -> list[str]:
    """The columns that the user named."""
    names = layout.text_column, layout.pair_column, layout.id_column
    return [name for name in (*names, layout.label_column, layout.rationale_column) if name is not None]


def known(layout: Layout) -> frozenset[str]:
    """The keys that mark a row as a header. A number is a position, and could be anybody's cell."""
    return _KEYS | {key(name) for name in given(layout) if key(name) and not name.isdecimal()}

"""The usual names of columns. In each group, the first name is preferred to all the others."""

import re
from collections.abc import Iterable, Sequence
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
# These names are tried last, so that they decide only for a table that would otherwise be refused.
CONTEXT_AND_QUESTION = ("context", "question")
# The columns of a log.
MESSAGES = ("gen_ai.input.messages", "messages", "user_input", "input", "prompt")
SYSTEM = ("gen_ai.system_instructions", "system", "instructions")
TOOLS = ("gen_ai.tool.definitions", "tools", "functions")
RESPONSE = ("gen_ai.output.messages", "response", "choices", "completion", "output", "result")
# Where the answer is in a response whose keys were made columns, as pandas' json_normalize does.
IN_RESPONSE = ("choices", "output", "content", "body.choices", "body.output", "message.content")
DOCUMENTS = ("retrieved_contexts", "contexts", "documents", "context", "passages")
QUESTION = ("user_input", "question", "query")
ANSWER = ("response", "answer")
CALL_ID = ("custom_id", "span_id", "context.span_id")
ID = ("id", "idx", "uid", "guid", "uuid", "row_id", "doc_id", "example_id", "pair_id")
LABEL = ("label", "labels", "gold_label", "class", "category", "categories", "sentiment", "target")
RATIONALE = ("rationale", "rationales", "spans", "evidence", "highlights")
REPEATED = ", column "  # between a name that an earlier column has too, and the column's number
PANDAS_INDEX = ("__index_level_0__", "Unnamed: 0")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """Returns a column name in lower case, without spaces, hyphens and underscores, for comparing."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", name).casefold()


_OF_LOGS = "gen_ai.input.messages", "messages", "user_input", "retrieved_contexts", "contexts"
TEXT_KEYS = frozenset(map(key, TEXT + sum(PAIRS, ())))
_KEYS = TEXT_KEYS | frozenset(map(key, PAIR + ID + LABEL + RATIONALE + _OF_LOGS))


def matching(columns: Iterable[str], usual: Iterable[str]) -> list[str]:
    """Returns the columns that have one of the usual names, in any spelling."""
    keys = {*map(key, usual)}
    return [column for column in dict.fromkeys(columns) if key(column) in keys]


def preferred(columns: Sequence[str], usual: Sequence[str]) -> list[str]:
    """Returns the columns with the first of the usual names, or else those with any of them."""
    return matching(columns, usual[:1]) or matching(columns, usual)


def index_among(columns: Iterable[str]) -> str | None:
    """Returns the column with a name that pandas gives to an index that has none."""
    return next(iter(matching(columns, PANDAS_INDEX)), None)


def has_context_and_question(columns: Iterable[str]) -> bool:
    """Tells whether the columns include a context and a question, and none with a usual name for texts."""
    keys = {*map(key, columns)}
    return keys.issuperset(CONTEXT_AND_QUESTION) and keys.isdisjoint(map(key, TEXT))


def known(layout: Layout) -> frozenset[str]:
    """Returns the keys that mark a header: the usual names, and the user's unless they are numbers."""
    return _KEYS | {key(name) for name in layout.named_columns() if key(name) and not name.isdecimal()}

"""Groups a tagger's tokens into words, and its words into entities."""

from collections.abc import Iterable, Iterator, Sequence

import regex

from whyword.model.tokens import Token
from whyword.tasks.focus import Place

NO_ENTITY = "O"
# A tag gives the word's place in an entity, and the entity's type.
_TAG = regex.compile(r"(?:([BIESLU])[-_])?(.*)", regex.DOTALL)
_WRITTEN_WITHOUT_SPACES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")


def words_of(tokens: Sequence[Token], text: str) -> Iterator[tuple[list[int], Place]]:
    """Yields the positions of each word's tokens, and its place. The first may be only the space before it.

    Some tokenizers take a whole text for one word, so a space also ends one, as it does in the pipeline.
    """
    word, place = list[int](), (0, 0)
    for position, token in enumerate(tokens):
        if (span := token.span) is None:
            continue
        has_letters, is_apart = bool(text[slice(*place)].strip()), span.start >= place[1]
        is_spaced = span.start > place[1] or not text[span.start : span.end].strip()
        begins = is_apart and (is_spaced or _WRITTEN_WITHOUT_SPACES.match(text, span.start))
        if word and (token.word != tokens[word[-1]].word or (has_letters and begins)):
            if has_letters:
                yield word, place
            word = []
        place = place[0] if word and has_letters else span.start, span.end
        word.append(position)
    if text[slice(*place)].strip():
        yield word, place


def entity_type(tag: str) -> str:
    """Returns `LOC` for `B-LOC`, `I-LOC` or `S-LOC`, which each begin that entity in some scheme."""
    return _TAG.fullmatch(tag)[2]  # type: ignore[index]


def entities_of(tagged_words: Iterable[tuple[Place, str]]) -> list[Place]:
    """Joins words by their tags, in the schemes IOB, BIOES and BILOU."""
    entities, open_type = list[Place](), None
    for place, tag in tagged_words:
        part, kind = _TAG.fullmatch(tag).groups()  # type: ignore[union-attr]
        if kind == open_type and part not in ("B", "S", "U"):
            entities[-1] = entities[-1][0], place[1]
        elif kind != NO_ENTITY:
            entities.append(place)
        open_type = None if kind == NO_ENTITY or part in ("E", "L", "S", "U") else kind
    return entities

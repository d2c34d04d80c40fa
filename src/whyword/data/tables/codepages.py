"""Tells Windows-1250 from Windows-1252 by which of them spells possible words."""

from collections import Counter
from collections.abc import Collection, Iterable

import regex

from whyword.errors import InputError

_MOST_WORDS = 5000
_WORD = regex.compile(rb"[A-Za-z\x80-\xff]{1,60}")
_V = "aeiouyáéíóúýäöüěůô"
_LONE_C = rf"^(?!k?č$)[^{_V}]*č[^{_V}]*$|[^{_V}]č[^{_V}]es?$"  # très, père; but č. and Kč are Czech
# A language's letters beyond ASCII, and the places where it never has them.
_CENTRAL = (
    (
        "áčďéěíňóřšťúůýž",
        rf"(?<![bdfmnptv])ě|(?<![^{_V}])ů|[ěů][aeiu]|ř[rs]|{_LONE_C}",
    ),
    ("áäčďéíľňóôšťúýž", rf"{_LONE_C}"),
    ("áčďéíĺľňóŕšťúýž", r"(?<![dhkĺlmpstvž])[ĺŕ]|[ĺŕ](?![bcčhknpstšvz])|^[^aáeiíoú]*$"),
    ("ąćęłńóśźż", r"[ćńśź][aeiouy]|^[ąęń]|[ąę][aeioumn]|^.$|^[^aeiouyąęó]*$"),
    ("áéíóöőúüű", r"ő[eo]"),
    ("čćđšž", rf"^[^{_V}]*[čć][^{_V}]*$|^[^{_V}]+[čć][^{_V}]e"),
    ("ăâîşţ", r"ă[oe]|^.$"),
    ("äöüß", "^ß"),
)
_WESTERN = (
    (
        "àâçéèêëîïôùûüœ",
        r"è(?![b-df-hj-np-tv-z]{1,3}e|s$)|^è(?!re|ve)|(?<!o)ù|(?<![aou])ï|ê(?![a-z]{2})|œ(?![uid])",
    ),
    ("àèéìòóù", r"[àèìòù].|(?<![dlnrs])ì|(?<![ir])ù"),
    ("áéíñóúü", rf"ñ(?![{_V}])"),
    ("àáâãçéêíóôõú", r"õ(?!e)|à[^sq]|ã[^oesz]"),
    ("åæéø", r"ø[aeiou]|[aeiou][æø]"),
    ("åäéö", "(?!)"),
    ("äöüß", "^ß"),
    ("áéíóúýšž", "(?!)"),
)
_LANGUAGES = {"cp1250": _CENTRAL, "cp1252": _WESTERN, "iso8859-2": _CENTRAL}
# Signs that stand beside words in any language.
_SIGNS = regex.compile(r"[\u2013\u2014\u2018-\u201e\u2022\u2026\xa0\xad\xb4\xb7«»°§©®™€\xd7]|^[£¥¿¡±½¼¾²³µ]")


def legacy_encoding(chunks: Iterable[bytes]) -> str:
    """The Windows code page of text that is not Unicode. Raises where the evidence does not settle it."""
    words, seen = set[bytes](), set[int]()
    for chunk in chunks:
        if not chunk.isascii():
            for word in _WORD.findall(chunk):
                if not word.isascii() and (len(words) < _MOST_WORDS or not seen.issuperset(word)):
                    words.add(word)
                    seen.update(word)
    odd = {encoding: {w for w in words if not _languages(w, encoding)} for encoding in _LANGUAGES}
    central, western = len(odd["cp1250"] - odd["cp1252"]), len(odd["cp1252"] - odd["cp1250"])
    differing = sorted(w for w in words if w.decode("cp1250", "replace") != w.decode("cp1252", "replace"))
    if not differing or central > 5 * western:
        best = "cp1252"
    elif western > 5 * central:
        best = "cp1250"
    elif len(whole := [e for e in ("cp1250", "cp1252") if _one_language(words, e)]) == 1:
        best = whole[0]
    elif len(odd["cp1250"] & odd["cp1252"]) > len(words) / 4:
        raise _foreign(words)
    else:
        one, other = (differing[0].decode(encoding, "replace") for encoding in ("cp1250", "cp1252"))
        raise InputError(
            f"The encoding is unclear: a word reads {one!r} in Windows-1250 and {other!r} in Windows-1252. "
            "Pass --encoding cp1250 or --encoding cp1252."
        )
    if len(odd[best]) > len(words) / 4 or len(odd["iso8859-2"]) < len(odd[best]):
        raise _foreign(words)
    return best


def _languages(word: bytes, encoding: str) -> set[int]:
    """The languages that could have written `word`."""
    languages = _LANGUAGES[encoding]
    possible = set(range(len(languages)))
    for part in _SIGNS.split(word.decode(encoding, "replace")):
        if part.isascii():
            continue
        if regex.search(r"\p{Ll}(?![A-Z])\p{Lu}|(?![a-zß])\p{Ll}\p{Lu}|[^\x00-\x7f]{5}", part):
            return set()
        lower = part.lower()
        letters = {letter for letter in lower if not letter.isascii()}
        possible &= {
            number
            for number, (alphabet, never) in enumerate(languages)
            if letters.issubset(alphabet) and not regex.search(never, lower)
        }
    return possible


def _one_language(words: Collection[bytes], encoding: str) -> bool:
    counts = Counter(language for word in words for language in _languages(word, encoding))
    return len(words) >= 3 and len(words) in counts.values()


def _foreign(words: Collection[bytes]) -> InputError:
    from charset_normalizer import from_bytes

    guess = from_bytes(b" ".join(sorted(words))).best()
    hint = f" (perhaps {guess.encoding})" if guess else ""
    return InputError(
        "The file is not UTF-8 or UTF-16, and its words do not look like Windows-1250 or -1252. "
        f"Save it as UTF-8, or name its encoding with --encoding{hint}."
    )

"""Reads the examples that `--data` names: a public set, the user's table or the bundled sentences."""

import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from itertools import islice
from pathlib import Path

from whyword.data.archives import one_file, start_of
from whyword.data.corpora import bundled, conll, ctdc, eraser, esnli, hatexplain, splits, squad, sst
from whyword.data.example import Dataset
from whyword.data.keywords.loading import with_keywords
from whyword.data.tables import read_dataset
from whyword.data.tables.layout import DETECTED, Layout
from whyword.errors import InputError, unknown

_READERS: dict[str, Callable[[Path, str | None, str | None], Dataset]] = {
    "sst": sst.read,
    "ctdc": ctdc.read,
    "eraser": eraser.read,
    "hatexplain": hatexplain.read,
    "esnli": esnli.read,
    "eraser-query-first": partial(eraser.read, query_first=True),
    "hatexplain-union": partial(hatexplain.read, union=True),
    "squad": squad.read,
    "conll": conll.read,
}
KINDS = tuple(_READERS)
# These kinds are file formats that many sets share, so they have no download and no language.
FORMATS = {"squad": squad.FORMAT, "conll": conll.FORMAT}

_PUBLIC_FILES = "SOStr.txt", "movies.tar.gz", "post_id_divisions.json", "esnli_*.csv", "PMI.csv"
_PUBLIC_ARCHIVES = (
    "stanfordsentimenttreebank*.zip",
    "traindevtesttrees*.zip",
    "hatexplain-master*.zip",
    "e-snli-master*.zip",
    "*.tgz",
    "*.tar.gz",
)
_FEW_FILES = 20  # a folder with more is taken for the user's texts without a look inside them
_KIND_NAME = re.compile(r"[\w-]{2,}")  # one letter before a colon is a Windows drive


def read(
    source: str | None, *, split: str | None = None, layout: Layout = DETECTED, keywords: Path | None = None
) -> Dataset:
    """Reads KIND:PATH, a KIND alone (which is downloaded), the user's table, or for None the bundled set.

    Args:
        split: train, dev or test. By default the first of test, dev and train that the set has.
        keywords: A PMI table, or a JSON file that `whyword keywords` wrote.

    Raises:
        InputError: The source cannot be read, or has no example.
    """
    if keywords is None:
        return read_texts(source, split, layout, set_keywords=True)
    file = one_file(keywords, layout.encoding)
    return with_keywords(read_texts(source, split, layout), *file, language_of(source))


def language_of(source: str | None) -> str | None:
    """Returns the language of a public or bundled set, or None for the user's table or a format."""
    kind = "bundled" if source is None else parse(source)[0]
    if kind is None or kind in FORMATS:
        return None
    return ctdc.LANGUAGE if kind == "ctdc" else "english"


def parse(source: str) -> tuple[str | None, Path | None]:
    """Splits KIND:PATH. The kind is None for the user's table, and the path is None for a download."""
    head, colon, rest = source.partition(":")
    if head.lower() in FORMATS and not rest:
        if colon or not os.path.lexists(source):
            raise InputError(f"{head} is a file format, and has no download. Write {head}:PATH.")
    elif head.lower() in _READERS:
        if colon and not rest:
            raise InputError(f"No path follows {source!r}. Add one, or write {head} to download the set.")
        return head.lower(), _expand_user(rest) if colon else None
    if not source:
        raise InputError(f"The name of the data is empty. Give a file, or one of {', '.join(KINDS)}.")
    if _KIND_NAME.fullmatch(head) and not os.path.lexists(source):
        if rest.startswith("//") and head in ("http", "https"):
            raise InputError(f"{source!r} is an address. Download the file, and give its path.")
        raise unknown("kind of data" if colon else "file or data set", head, KINDS)
    return None, _expand_user(source)


def _expand_user(text: str) -> Path:
    # A shell does not expand the tilde in sst:~/data. Path.expanduser raises for an unknown user.
    return Path(os.path.expanduser(text))  # noqa: PTH111


def read_texts(source: str | None, split: str | None, layout: Layout, set_keywords: bool = False) -> Dataset:
    """Reads like `read`, but the keywords that come with a public set only if `set_keywords` is true."""
    kind, path = (None, None) if source is None else parse(source)
    if kind is None and split is not None:
        what = "The bundled set" if path is None else f"The table {source!r}"
        raise InputError(f"{what} has no splits. Leave out --split, or name a public set as KIND:PATH.")
    if kind is None and path is not None:
        require_a_table(path, layout)
        return read_dataset(path, layout)
    for field in layout.flags():
        if field != "encoding" or kind is None:
            flag = "--" + field.replace("_", "-")
            raise InputError(f"{flag} is for your own table, not {kind or 'the bundled set'}. Leave it out.")
    if kind is None:
        return bundled.read()

    split = splits.canonical(split)
    if path is None:
        from whyword.data.corpora.downloads import fetch  # pooch is slow to import

        if kind == "ctdc" and split == "test":
            raise InputError("CTDC has no test split. Choose from: dev, train.")
        path = fetch(kind, split)
    reader = partial(ctdc.read, keywords=set_keywords) if kind == "ctdc" else _READERS[kind]
    dataset = reader(path, split, layout.encoding)
    if not dataset.examples:
        left_out = [f"{count:,} left out as {reason}" for reason, count in (+dataset.skipped).items()]
        causes = ", ".join([*left_out, *(failure.rstrip(".") for failure in dataset.failures[:1])])
        raise InputError(
            f"{dataset.name} has no examples in {str(path)!r} ({causes or 'it is empty'}). "
            "Choose another split or copy."
        )
    # Adding counters also drops the reasons for which nothing was left out.
    return replace(dataset, skipped=dataset.skipped + Counter(unreadable_row=len(dataset.failures)))


def require_a_table(path: Path, layout: Layout) -> None:
    """Refuses a public set's file or folder, which must not be read as the user's own texts."""
    is_set = any(any(path.glob(depth + name)) for name in _PUBLIC_FILES for depth in ("", "*/"))
    is_eraser = any(path.glob("val.jsonl")) and any(path.glob("docs*"))
    if is_set or is_eraser or any(fnmatch(path.name.lower(), name) for name in _PUBLIC_ARCHIVES):
        raise InputError(
            f"{str(path)!r} is an archive or a public set, not a table. "
            f"Unpack it, or write KIND:PATH with one of {', '.join(KINDS)}."
        )
    if not replace(layout, encoding=None):
        _refuse_formats(path, layout.encoding)


def _refuse_formats(path: Path, encoding: str | None) -> None:
    """Raises an InputError that names the prefix if the path is, or holds, a SQuAD or CoNLL file."""
    files = list(islice(path.glob("*"), _FEW_FILES + 1))
    for file in [path, *(files if len(files) <= _FEW_FILES else ())]:
        start = start_of(file, encoding)
        for kind, format_ in FORMATS.items():
            if format_.fits(start):
                raise InputError(
                    f"{str(file)!r} is in the {format_.name} format. Write {kind}:{path}, "
                    "or pass --text-column to read it as a table."
                )

"""Downloads the public data sets' files once, into a cache."""

import logging
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import pooch

from whyword.errors import InputError, reporting_os_errors

_TIMEOUT = 30  # seconds to wait for a server's next bytes
_GITHUB = "https://raw.githubusercontent.com"
_THESIS = f"{_GITHUB}/aitakaitov/dp/8c0b938e985630ab1b8b55c8986d628a5b631295"
_HATEXPLAIN = f"{_GITHUB}/hate-alert/HateXplain/master/Data"
_ESNLI = f"{_GITHUB}/OanaMariaCamburu/e-SNLI/master/dataset"


class Remote(NamedTuple):
    url: str
    sha256: str | None = None
    split: str | None = None  # None if every split needs the file

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


REMOTES = {
    "sst": [Remote("https://nlp.stanford.edu/~socherr/stanfordSentimentTreebank.zip")],
    "ctdc": [
        Remote("http://ctdc.kiv.zcu.cz/czech_text_document_corpus_v20.tgz"),
        Remote(f"{_THESIS}/datasets_ours/news/PMI.csv"),
    ],
    "eraser": [
        Remote(
            "https://www.eraserbenchmark.com/zipped/movies.tar.gz",
            "66e18d4e6c9df9e9f5544572b0bfe92a39673f74ecbfc3859b46cedb2f5b2dee",
        )
    ],
    "hatexplain": [Remote(f"{_HATEXPLAIN}/dataset.json"), Remote(f"{_HATEXPLAIN}/post_id_divisions.json")],
    "esnli": [
        Remote(f"{_ESNLI}/esnli_{part}.csv", split=part.partition("_")[0])
        for part in ("train_1", "train_2", "dev", "test")
    ],
}
# These kinds read another kind's files in another way, and share its folder in the cache.
REMOTES |= {"eraser-query-first": REMOTES["eraser"], "hatexplain-union": REMOTES["hatexplain"]}


def fetch(kind: str, split: str | None = None) -> Path:
    """Downloads what the cache lacks. Returns the set's archive, or else the folder of its files."""
    cache = Path(os.environ.get("WHYWORD_CACHE") or pooch.os_cache("whyword")).expanduser()
    folder = cache / kind.partition("-")[0]
    remotes = [remote for remote in REMOTES[kind] if remote.split in (None, split or "test")]
    with reporting_os_errors("use the cache", folder, "Set WHYWORD_CACHE to another folder."):
        if missing := [remote for remote in remotes if not _is_cached(remote, folder)]:
            folder.mkdir(parents=True, exist_ok=True)
    for index, remote in enumerate(missing):
        try:
            _download(remote, folder)
        except (OSError, ValueError) as error:
            wanted = " and ".join(f"{later.url} as {str(folder / later.name)!r}" for later in missing[index:])
            raise InputError(
                f"Cannot download {remote.name}: {_cause(error)}. Save {wanted}, or give {kind}:PATH."
            ) from error
    first = folder / remotes[0].name
    return folder if first.suffix in (".csv", ".json") else first


def _is_cached(remote: Remote, folder: Path) -> bool:
    path = folder / remote.name
    if path.is_file() and remote.sha256 and pooch.file_hash(str(path)) != remote.sha256:
        raise InputError(
            f"{str(path)!r} does not have the published checksum. "
            f"Delete it to download it again, or read it as it is with {folder.name}:PATH."
        )
    return path.is_file()


def _download(remote: Remote, folder: Path) -> None:
    def downloader(url: str, partial: str, owner: Any) -> None:
        pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=_TIMEOUT)(url, partial, owner)
        with Path(partial).open("rb") as file:  # a login or error page must not be cached as the file
            if file.read(512).lstrip().lower().startswith((b"<!doctype", b"<html")):
                raise InputError("the server sent a web page in its place")

    logging.getLogger("whyword").warning("%s is not in %s. Downloading %s", remote.name, folder, remote.url)
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.WARNING)  # pooch's messages are meant for developers
    try:
        pooch.retrieve(remote.url, remote.sha256, fname=remote.name, path=folder, downloader=downloader)
    finally:
        logger.setLevel(level)


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if not isinstance(error, OSError):
        return "what arrived does not have the published checksum"
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code}"
    return error.strerror if isinstance(error.strerror, str) else "the connection failed"

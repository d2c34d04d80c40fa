"""A server's address and its key. No message here quotes either, since a key may stand in any of them."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Self
from urllib.parse import unquote, urlsplit

import regex

from whyword.errors import InputError

SHORTEST_SECRET = 8  # a shorter key, such as "EMPTY", is a placeholder and may be a word of any text
_USE_A_VARIABLE = "Put any key in an environment variable, and give that variable's name as api_key_env."


def is_address(model: object) -> bool:
    return isinstance(model, str) and model.strip().lower().startswith(("http://", "https://"))


def origin_of(address: str) -> list[str]:
    """Returns the scheme, the host and the port, which two addresses of one server share."""
    return address.strip().lower().partition("#")[0].split("/")[:3]


@dataclass(frozen=True)
class Address:
    """`url` is what comes before `/chat/completions`. `model` is the name to ask for, if the user gave it."""

    url: str
    model: str | None
    key: str | None = field(repr=False)

    @classmethod
    def of(cls, given: str, served_model: str | None, api_key_env: str | None) -> Self:
        """Reads `URL` or `URL#MODEL`, and the key. Raises InputError if the URL might hold a key."""
        url, _, fragment = given.strip().partition("#")
        key = None if api_key_env is None else _key_in(api_key_env)
        shown = f"{given} {unquote(given)} {served_model}"
        if (
            "@" in url
            or "?" in url
            or "=" in fragment
            or (key and key[SHORTEST_SECRET - 1 :] and key in shown)
        ):
            raise InputError(
                "The address has a login, a query or the key in it, and records and logs show the address. "
                f"Remove that. {_USE_A_VARIABLE}"
            )
        if not _is_valid(url):
            raise InputError("The address is no valid URL. Write it as http://HOST:PORT/v1.")
        if regex.search(r"/(completions|responses|models)/*$", url):
            raise InputError(
                "The address names one endpoint. Give only its start, which usually ends in /v1."
            )
        if served_model is not None and (fragment or not isinstance(served_model, str) or not served_model):
            raise InputError("Name the model once: as served_model, or after a # at the address's end.")
        return cls(url.rstrip("/"), served_model or fragment or None, key)

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        with suppress(ValueError):
            return ip_address(host).is_loopback
        return host == "localhost"


def _is_valid(url: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0 and url.isprintable() and " " not in url
    return False


def _key_in(variable: object) -> str:
    if not isinstance(variable, str) or not (key := os.environ.get(variable, "").strip()):
        raise InputError(f"The variable that api_key_env names is not set, or is empty. {_USE_A_VARIABLE}")
    if not regex.fullmatch(r"[!-~]+", key):
        raise InputError("The key has a space or a character outside ASCII. Correct its variable.")
    return key

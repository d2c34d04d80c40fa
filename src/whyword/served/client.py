"""Sends JSON to a server through the `openai` client, which retries. Only this module handles the key."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, TypeVar
from urllib.parse import quote

from whyword.errors import CallError, InputError, OutageError
from whyword.served.address import SHORTEST_SECRET, Address

T = TypeVar("T")
Json = dict[str, Any]

RETRIES = 5  # the waits add up to about 15 seconds, unless the server asks for others
_SENT_HEADERS = {"accept", "accept-encoding", "content-length", "content-type", "host", "user-agent"}
_FAULTS_OF_A_REQUEST = 400, 404, 405, 413, 422, 501
_CANNOT_PARSE = "Failed to parse input"


class RefusedError(InputError):
    """The server will not take this request, such as one that is too long."""


class UnreachableError(OutageError):
    """No connection to the server can be made or kept."""


class CutCharacterError(RefusedError):
    """llama-server fails if the limit of tokens ends an answer in the middle of a character."""


class Client:
    """Threads may share it.

    Attributes:
        trial: The path and the body of a short call that is known to work. It tells an outage from a failure
            of one request.
        is_down: Whether the last call met an outage. Calls are not retried then, so that the rest fail soon.
    """

    def __init__(self, address: Address) -> None:
        if find_spec("openai") is None:
            raise InputError("A served model needs the openai extra. Install it with: pip install openai")
        import openai

        self.address, self.is_down = address, False
        self.trial: tuple[str, Json] | None = None
        transport = openai.DefaultHttpxClient(
            event_hooks={"request": [self._set_headers], "response": [_mark_cut_character]},
            follow_redirects=False,  # the texts go to the address that the user gave, and to no other
            trust_env=not address.is_loopback,  # a proxy cannot reach this machine's loopback
        )
        self._client = openai.OpenAI(base_url=address.url, api_key="unused", http_client=transport)

    def call(self, path: str, body: Json | None, read: Callable[[Any], T], retries: int | None = None) -> T:
        """Posts the body, or gets the path if there is none. Returns what `read` makes of the reply.

        Raises:
            RefusedError: The server works, and refuses this request.
            CallError: It fails on this request, or its reply is not what `read` expects.
            OutageError: It answers no request.
        """
        retries = 0 if self.is_down else RETRIES if retries is None else retries
        reply = self._reply(path, body, retries)
        if not isinstance(reply, InputError):
            self.is_down = False
            try:
                return read(reply)
            except InputError:
                raise
            except (AttributeError, LookupError, TypeError, ValueError):
                reply = CallError(
                    f"The reply of {self.address.url} is not in OpenAI's format: "
                    f"{self._quoted(reply)}. Check the address, which usually ends in /v1."
                )
        if not isinstance(reply, OutageError | CutCharacterError) and self.trial:
            is_down = isinstance(self._reply(*self.trial, retries=0), InputError)
            reply = OutageError(str(reply)) if is_down else reply
        self.is_down = isinstance(reply, OutageError)
        raise reply

    def _reply(self, path: str, body: Json | None, retries: int) -> Any:
        """Returns the reply or an InputError. A raised one would carry the client's, with the key."""
        import openai

        url = self.address.url
        try:
            if body is None:
                reply = self._client.get(path, cast_to=object, options={"max_retries": retries})
            else:
                reply = self._client.post(path, body=body, cast_to=object, options={"max_retries": retries})
        except openai.APIStatusError as error:
            return self._error_for(error.status_code, error.body)
        except openai.APIConnectionError as error:
            cause = self._quoted(str(error.__cause__ or "") or error)
            return UnreachableError(f"Cannot reach {url}: {cause}. Check the address and the server.")
        except ValueError:
            return CallError(f"The reply of {url} is no valid JSON. Check the address and the server.")
        return self._without_key(reply) if len(self.address.key or "") >= SHORTEST_SECRET else reply

    def _error_for(self, status: int, body: Any) -> InputError:
        server = f"The server at {self.address.url}"
        if status in (401, 403):  # such a message often shows a part of the key
            remedy = "Check the key" if self.address.key else "Name the key's variable with api_key_env"
            return OutageError(f"{server} denies access (status {status}). {remedy}.")
        if status < 400:
            return OutageError(f"{server} redirects (status {status}). Give the address that it leads to.")
        said = (body.get("message") or body.get("detail") or body) if isinstance(body, dict) else body
        cause = f"status {status}: {self._quoted(said)}" if said else f"status {status}"
        if status == 500 and _CANNOT_PARSE in str(said):
            return CutCharacterError(
                f"{server} cannot read its model's answer ({cause}). Raise max_new_tokens."
            )
        if status in _FAULTS_OF_A_REQUEST:
            return RefusedError(f"{server} refuses the request ({cause}). Change the input or the settings.")
        kind = CallError if status == 500 else OutageError
        return kind(f"{server} fails ({cause}). Check it, and try again.")

    def _set_headers(self, request: Any) -> None:
        """The client adds headers from OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and others. None is sent."""
        for name in set(request.headers) - _SENT_HEADERS:
            del request.headers[name]
        if self.address.key:
            request.headers["Authorization"] = f"Bearer {self.address.key}"

    def _quoted(self, value: object) -> str:
        line = " ".join(self._without_key(str(self._without_key(value))).split())
        return "".join(filter(str.isprintable, line))[:300].rstrip(".")

    def _without_key(self, value: Any) -> Any:
        if not (key := self.address.key):
            return value
        if isinstance(value, dict):
            return {self._without_key(name): self._without_key(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(self._without_key, value))
        is_text = isinstance(value, str)
        return value.replace(key, "[key]").replace(quote(key, safe=""), "[key]") if is_text else value


def _mark_cut_character(response: Any) -> None:
    """The same request would fail in the same way, so the client is told not to retry it."""
    if response.status_code == 500 and _CANNOT_PARSE.encode() in response.read():
        response.headers["x-should-retry"] = "false"

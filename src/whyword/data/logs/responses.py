"""Finds the assistant's message in a logged response, and joins it to the request's messages."""

from collections.abc import Mapping, Sequence
from typing import Any

from whyword.data.logs.messages import as_openai, is_message, text_in, with_roles
from whyword.errors import InputError

# These lead to the message: in a batch's results, in a chat completion and its choice, and in a Response.
_WRAPPERS = "body", "choices", "message", "output"
_FAILED = "errored", "canceled", "expired", "error"


def with_response(messages: Sequence[Any], response: object, column: str) -> list[Any]:
    """Returns the messages and then the response's, unless they end with that already."""
    reply = _message_in(response, column)
    last = messages[-1] if messages else None
    if not isinstance(last, Mapping) or last.get("role") != "assistant":
        return [*messages, reply]
    (ending,), (answer,) = as_openai(last), as_openai(reply)
    text, calls = text_in(answer.get("content")), answer.get("tool_calls") or None
    if (text_in(ending.get("content")), ending.get("tool_calls") or None) == (text, calls):
        return list(messages)
    if isinstance(response, str):
        raise InputError(
            f"The messages end with an answer, and {column!r} holds another. Remove one of the two."
        )
    if "stop_reason" in reply:  # Anthropic's models continue a last message of the assistant
        return [*messages[:-1], {**answer, "content": text_in(ending.get("content")) + text}]
    return [*messages, reply]


def _message_in(response: object, column: str) -> Mapping[str, Any]:
    if isinstance(response, str):
        return {"role": "assistant", "content": response}
    if isinstance(response, list) and response:
        if all(isinstance(each, Mapping) and "type" in each and not is_message(each) for each in response):
            return {"role": "assistant", "parts": response}  # the content of Anthropic's response
        messages = with_roles(response)
        if len(messages) == 1:
            return _message_in(messages[0], column)
        if all(
            isinstance(each, Mapping) and each.get("role", "assistant") == "assistant" for each in messages
        ):
            raise InputError(
                f"{column!r} holds {len(messages)} answers. Name one, as in --answer-column {column}.0."
            )
        for each in filter(is_message, messages):
            as_openai(each)  # refuses a hosted tool's call by its name
    elif isinstance(response, Mapping):
        require_success(response)
        if response.get("role") == "assistant":
            return _without_envelope(response)
        if name := next((name for name in _WRAPPERS if response.get(name) is not None), None):
            return _message_in(response[name], f"{column}.{name}")
    raise InputError(
        f"{column!r} holds {response!r:.60}, which is no answer. Give a text, the assistant's message, or "
        "the whole response."
    )


def _without_envelope(message: Mapping[str, Any]) -> Mapping[str, Any]:
    """Anthropic's response is the message itself, with the call's id, model and usage among its keys."""
    if message.get("type") != "message" or not isinstance(message.get("content"), list):
        return message
    stop = {"stop_reason": message["stop_reason"]} if "stop_reason" in message else {}
    return {"role": "assistant", "parts": message["content"], **stop}


def require_success(logged: Mapping[str, Any]) -> None:
    """Refuses a response, or a line of a batch's results, that records a failed call."""
    status = logged.get("status_code")
    if logged.get("type") in _FAILED or logged.get("error") or (isinstance(status, int) and status >= 400):
        body = logged.get("body")
        cause = logged.get("error") or (isinstance(body, Mapping) and body.get("error"))
        cause = cause.get("message", cause) if isinstance(cause, Mapping) else cause
        raise InputError(
            f"The logged call failed ({cause or status or logged['type']!r:.100}), so it has no answer. "
            "Remove the row."
        )

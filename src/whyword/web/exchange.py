"""The plumbing that the routes share: admitting and reading a request, waiting for the worker, replying."""

import asyncio
import json
import logging
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whyword.errors import CallError, InputError, ModelError, first_line
from whyword.web import limits
from whyword.web.address import Address
from whyword.web.bodies import B, parsed
from whyword.web.limits import RefusalError

T = TypeVar("T")

_MOST_SECONDS_TO_DISCARD = 5


def guarded(app: ASGIApp, address: Address, run: str) -> ASGIApp:
    """Turns other sites away, makes a JSON reply of every failure, and sees that it reaches the client.

    The live page names the `run` that sent it, which is one start of the server. Another run refuses it.

    A reply is sent at once, but ends only after what is left of the request's body is discarded. Otherwise a
    client that is still sending a refused body gets a broken pipe, and never reads the reason.
    """

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        request, is_read = Request(scope), False

        async def receiving() -> Message:
            nonlocal is_read
            message = await receive()
            is_read = not message.get("more_body")
            return message

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.body" and not message.get("more_body") and not is_read:
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(_MOST_SECONDS_TO_DISCARD):
                        while not is_read:
                            await receiving()
                message = {"type": "http.response.body"}
            await send(message)

        try:
            address.require_same_site(request.headers.get("host", ""), request.headers.get("origin"))
            if request.headers.get("whyword-run", run) != run:
                raise RefusalError(HTTPStatus.CONFLICT, "The server was restarted. Reload the page.")
            await app(scope, receiving, sending)
        except Exception as error:  # the server goes on
            await error_reply(request, error)(scope, receiving, sending)

    return guard


async def body_of(request: Request, kind: type[B], most: int = limits.MOST_BYTES) -> B:
    """Reads a JSON body. One that is too large is refused as soon as that is known."""
    too_large = RefusalError(
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        f"The request has more than {most:,} bytes. Shorten the text, or use the command line.",
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > most:
            raise too_large
    return parsed(kind, bytes(content))


async def result_of(job: Future[T], request: Request) -> T:
    """Waits for a job, after the request's body is read. If the client hangs up first, cancels the job."""
    result = asyncio.wrap_future(job)
    hang_up: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([result, hang_up], return_when=asyncio.FIRST_COMPLETED)
        if not result.done():
            raise ClientDisconnect
        return result.result()
    finally:
        result.cancel()
        hang_up.cancel()


def reply(content: object, status: int = HTTPStatus.OK) -> Response:
    # ASCII, as in whyword's files, so that a lone surrogate in a table's row can be sent.
    return Response(json.dumps(content, allow_nan=False), status, media_type="application/json")


def error_reply(request: Request, error: Exception) -> Response:
    status, message = HTTPStatus.INTERNAL_SERVER_ERROR, str(error)
    if isinstance(error, RefusalError):
        status = error.status
    elif isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        message = (
            f"There is no route {request.method} {request.url.path!r:.80}. Use GET /api/model or /api/rows, "
            "or POST /api/predict, /api/explain or /api/flip."
        )
    elif isinstance(error, ClientDisconnect):
        status = HTTPStatus.BAD_REQUEST  # nobody reads this reply
    elif not isinstance(error, InputError):
        message = f"whyword failed ({type(error).__name__}: {first_line(error):.200}). Try another request."
        logging.getLogger("whyword").error("%s", message)
    elif not isinstance(error, ModelError | CallError):
        status = HTTPStatus.UNPROCESSABLE_ENTITY
    response = reply({"error": message}, status)
    response.headers.update(getattr(error, "headers", None) or {})
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        response.headers["Retry-After"] = "1"
    return response

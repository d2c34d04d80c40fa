"""The plumbing that the routes share: reading a request, waiting for the worker, and replying."""

import asyncio
import json
import logging
from concurrent.futures import Future
from http import HTTPStatus
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from whyword.errors import FUNCTION_FAILED, InputError, ModelError, first_line
from whyword.web import limits
from whyword.web.bodies import B, parsed
from whyword.web.limits import RefusalError

T = TypeVar("T")

_LOG = logging.getLogger("whyword")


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
    result, hang_up = asyncio.wrap_future(job), asyncio.ensure_future(request.receive())
    either: list[asyncio.Future[Any]] = [result, hang_up]
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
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
        _LOG.error("%s", message)
    elif not isinstance(error, ModelError) and not message.startswith(FUNCTION_FAILED):
        status = HTTPStatus.UNPROCESSABLE_ENTITY
    response = reply({"error": message}, status)
    response.headers.update(getattr(error, "headers", None) or {})
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        response.headers["Retry-After"] = "1"
    return response

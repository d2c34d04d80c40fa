"""Stands before every route: it turns other sites away, and sees that a refusal reaches the client."""

import asyncio
from contextlib import suppress

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whyword.web.address import Address
from whyword.web.exchange import error_reply
from whyword.web.limits import RefusalError

_MOST_SECONDS_TO_DISCARD = 5


def guarded(app: ASGIApp, address: Address) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        request, answering, connection = Request(scope), app, _Connection(receive, send)
        try:
            address.require_own(request.headers.get("host", ""), request.headers.get("origin"))
        except RefusalError as error:
            answering = error_reply(request, error)
        await answering(scope, connection.receive, connection.send)

    return guard


class _Connection:
    """Sends a reply at once, but ends it only after discarding what is left of the request's body.

    Otherwise a client that is still sending a refused body gets a broken pipe, and never reads the reason.
    """

    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive, self._send, self._is_read = receive, send, False

    async def receive(self) -> Message:
        message = await self._receive()
        self._is_read = not message.get("more_body")
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.body" and not message.get("more_body") and not self._is_read:
            await self._send({**message, "more_body": True})
            with suppress(TimeoutError):
                async with asyncio.timeout(_MOST_SECONDS_TO_DISCARD):
                    while not self._is_read:
                        await self.receive()
            message = {"type": "http.response.body"}
        await self._send(message)

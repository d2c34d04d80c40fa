"""The routes. Those under /api/ are a promise to other programs, and those under /page/ may change."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from whyword.records.explanation import Explanation
from whyword.render.explanation.page import page as saved_page
from whyword.text.deletion import edited
from whyword.text.units import trimmed
from whyword.web import bodies, drawing, limits
from whyword.web.address import Address
from whyword.web.bodies import B
from whyword.web.exchange import body_of, error_reply, reply, result_of
from whyword.web.guard import guarded
from whyword.web.limits import RefusalError
from whyword.web.model import Model
from whyword.web.rows import Rows
from whyword.web.worker import Worker

Endpoint = Callable[[Request], Awaitable[Response]]

_PAGE_HEADERS = {"Content-Security-Policy": "frame-ancestors 'none'", "Cache-Control": "no-store"}


@dataclass(frozen=True)
class _Endpoints:
    model: Model
    worker: Worker
    table: Rows | None

    def job(self, kind: type[B], work: Callable[[B], Any], is_quick: bool = False) -> Endpoint:
        """Returns an endpoint that has the worker answer a body of this kind."""

        async def endpoint(request: Request) -> Response:
            body = await body_of(request, kind)
            return reply(await result_of(self.worker.submit(lambda: work(body), is_quick), request))

        return endpoint

    async def description(self, _request: Request) -> Response:
        return reply(self.model.description | {"rows": self.table is not None})

    async def rows(self, request: Request) -> Response:
        if self.table is None:
            raise RefusalError(HTTPStatus.NOT_FOUND, "The server has no table. Start it with --data FILE.")
        query = bodies.parsed(bodies.RowQuery, dict(request.query_params))
        return reply(await run_in_threadpool(self.table.page, query))


async def _drop(request: Request) -> Response:
    """Deletes a part of a text, and mends the spaces around it as a flip does."""
    word = await body_of(request, bodies.Word)
    text, own = word.text, (word.start, word.end)
    others = [edges for edges in [(0, word.start), (word.end, len(text))] if text[slice(*edges)].strip()]
    places = sorted([own, *(trimmed(text, *edges) for edges in others)])
    return reply({"text": edited(text, places, {places.index(own): ""})})


async def _save(request: Request) -> Response:
    body = await body_of(request, bodies.Save, limits.MOST_BYTES_TO_SAVE)
    return reply({"html": await run_in_threadpool(saved_page, map(Explanation.from_dict, body.records))})


def application(model: Model, worker: Worker, table: Rows | None, address: Address) -> ASGIApp:
    endpoints, page = _Endpoints(model, worker, table), drawing.live_page(model, table is not None)

    async def index(_request: Request) -> Response:
        return HTMLResponse(page, headers=_PAGE_HEADERS)

    gets: dict[str, Endpoint] = {"/": index, "/api/model": endpoints.description, "/api/rows": endpoints.rows}
    posts: dict[str, Endpoint] = {
        "/api/predict": endpoints.job(bodies.Predict, model.predict, is_quick=True),
        "/api/explain": endpoints.job(bodies.Explain, lambda body: model.explain(body).to_dict()),
        "/api/flip": endpoints.job(bodies.Flip, lambda body: model.flip(body).to_dict()),
        "/page/explain": endpoints.job(bodies.Explain, lambda body: drawing.explained(model.explain(body))),
        "/page/flip": endpoints.job(bodies.Flip, lambda body: drawing.flipped(model.flip(body))),
        "/page/suggest": endpoints.job(bodies.Word, model.suggestions, is_quick=True),
        "/page/drop": _drop,
        "/page/save": _save,
    }
    routes = [Route(path, _reporting_errors(each)) for path, each in gets.items()]
    routes += [Route(path, _reporting_errors(each), methods=["POST"]) for path, each in posts.items()]
    return guarded(Starlette(routes=routes, exception_handlers={HTTPException: error_reply}), address)


def _reporting_errors(endpoint: Endpoint) -> Endpoint:
    async def reporting(request: Request) -> Response:
        try:
            return await endpoint(request)
        except Exception as error:  # every failure is a JSON reply, and the server goes on
            return error_reply(request, error)

    return reporting

"""The HTTP server. Its routes under /api/ are a promise to programs, and those under /page/ may change."""

import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from whyword.records.explanation import Explanation
from whyword.render.explanation.page import page as saved_page
from whyword.text.deletion import edited
from whyword.text.units import trimmed
from whyword.web import bodies, drawing, limits
from whyword.web.address import Address
from whyword.web.exchange import body_of, error_reply, guarded, reply, result_of
from whyword.web.inputs import pasted
from whyword.web.limits import RefusalError
from whyword.web.model import LiveModel
from whyword.web.rows import LiveRows
from whyword.web.worker import Worker

_PAGE_HEADERS = {"Content-Security-Policy": "frame-ancestors 'none'", "Cache-Control": "no-store"}


@contextmanager
def serving(
    model: LiveModel, rows: LiveRows | None, listener: socket.socket, address: Address
) -> Iterator[Worker]:
    """Answers HTTP in another thread, and gives the worker, which the caller must run.

    So the model can stay in the thread that loaded it, where Ctrl-C stops it at once.
    """
    worker, run = Worker(model.classifier), secrets.token_hex(8)
    app = Starlette(
        routes=_routes(model, rows, worker, run),
        middleware=[Middleware(guarded, address, run)],
        exception_handlers={HTTPException: error_reply},
    )
    config = uvicorn.Config(
        app,
        headers=[("X-Content-Type-Options", "nosniff")],
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="critical",
        proxy_headers=False,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield worker
    finally:
        worker.stop()
        server.should_exit = True
        thread.join(timeout=2)  # a client that never finishes its request must not keep the command alive


def _routes(model: LiveModel, rows: LiveRows | None, worker: Worker, run: str) -> list[Route]:
    description = model.description | {"rows": rows is not None}
    page = drawing.live_page(model, description, run)

    def job(
        path: str, kind: type[bodies.B], work: Callable[[bodies.B], Any], is_quick: bool = False
    ) -> Route:
        """Returns a route that has the worker answer a body of this kind."""

        async def endpoint(request: Request) -> Response:
            body = await body_of(request, kind)
            return reply(await result_of(worker.submit(lambda: work(body), is_quick), request))

        return Route(path, endpoint, methods=["POST"])

    def listing(request: Request) -> Response:
        if rows is None:
            raise RefusalError(HTTPStatus.NOT_FOUND, "The server has no table. Start it with --data FILE.")
        return reply(rows.page(bodies.parsed(bodies.RowQuery, dict(request.query_params))))

    async def report_run(_request: Request) -> Response:
        return reply({"run": run})

    return [
        Route("/", lambda _: HTMLResponse(page, headers=_PAGE_HEADERS)),
        Route("/api/model", lambda _: reply(description)),
        Route("/api/rows", listing),
        job("/api/predict", bodies.PredictBody, model.predict, is_quick=True),
        job("/api/explain", bodies.ExplainBody, lambda body: model.explain(body).to_dict()),
        job("/api/flip", bodies.FlipBody, lambda body: model.flip(body).to_dict()),
        *(_script(name, code) for name, code in drawing.scripts().items()),
        Route("/page/run", report_run),
        job("/page/predict", bodies.PredictBody, model.predict_for_page, is_quick=True),
        job("/page/explain", bodies.ExplainBody, lambda body: drawing.explained(model.explain(body))),
        job("/page/flip", bodies.FlipBody, lambda body: drawing.flipped(model.flip(body))),
        job("/page/suggest", bodies.WordBody, model.suggestions, is_quick=True),
        Route("/page/drop", _drop, methods=["POST"]),
        Route("/page/paste", _paste, methods=["POST"]),
        Route("/page/save", _save, methods=["POST"]),
    ]


def _script(name: str, code: str) -> Route:
    async def endpoint(_request: Request) -> Response:
        return Response(code, headers=_PAGE_HEADERS, media_type="text/javascript")

    return Route(f"/page/scripts/{name}", endpoint)


async def _drop(request: Request) -> Response:
    """Deletes a part of a text, and mends the spaces around it as a flip does."""
    word = await body_of(request, bodies.WordBody)
    text, dropped = word.text, (word.start, word.end)
    others = [edges for edges in [(0, word.start), (word.end, len(text))] if text[slice(*edges)].strip()]
    places = sorted([dropped, *(trimmed(text, *edges) for edges in others)])
    return reply({"text": edited(text, places, {places.index(dropped): ""})})


async def _paste(request: Request) -> Response:
    body = await body_of(request, bodies.PasteBody)
    return reply(await run_in_threadpool(pasted, body.content))


async def _save(request: Request) -> Response:
    body = await body_of(request, bodies.SaveBody, limits.MOST_BYTES_TO_SAVE)
    return reply({"html": await run_in_threadpool(saved_page, map(Explanation.from_dict, body.records))})

"""Runs the HTTP server beside the worker."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from whyword.web.address import Address
from whyword.web.model import Model
from whyword.web.routes import application
from whyword.web.rows import Rows
from whyword.web.worker import Worker


@contextmanager
def serving(model: Model, rows: Rows | None, listener: socket.socket, address: Address) -> Iterator[Worker]:
    """Answers HTTP in another thread, and gives the worker, which the caller must run.

    So the model can stay in the thread that loaded it, where Ctrl-C stops it at once.
    """
    worker = Worker(model.classifier)
    app = application(model, worker, rows, address)
    config = uvicorn.Config(
        app,
        headers=[("X-Content-Type-Options", "nosniff")],
        interface="asgi3",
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

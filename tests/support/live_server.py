"""Runs `whyword serve` in this process, on a free loopback port, and calls it as another program would."""

import json
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

from whyword.data.tables.layout import Layout
from whyword.web.address import Address, listen
from whyword.web.model import LiveModel
from whyword.web.rows import LiveRows
from whyword.web.server import serving
from whyword.web.table import reading
from whyword.web.worker import Worker

PATIENCE = 60  # seconds
WEIGHTS = {"superb": 3, "good": 2, "thin": -1, "dull": -2, "bad": -3}


def by_words(texts):
    """A model whose log-odds of "good" are the sum of its words' weights, and a half."""
    totals = [0.5 + sum(WEIGHTS.get(word.strip(".,"), 0) for word in text.split()) for text in texts]
    return [[1 / (1 + 2.718281828459045**total), 1 / (1 + 2.718281828459045**-total)] for total in totals]


class Held:
    """`by_words`, but a call with the word "hold" waits for `release`. It keeps every text that it gets."""

    def __init__(self):
        self.entered, self.release, self.texts = threading.Event(), threading.Event(), []

    def __call__(self, texts):
        self.texts += texts
        if any("hold" in text for text in texts):
            self.entered.set()
            assert self.release.wait(PATIENCE)
        return by_words(texts)


@dataclass
class Client:
    port: int
    worker: Worker | None = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def send(self, path, body=None, headers=None):
        """Sends a request, and returns its open connection."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        content = json.dumps(body).encode() if isinstance(body, dict | list) else body
        connection.request("GET" if body is None else "POST", path, content, headers or {})
        return connection

    def call(self, path, body=None, headers=None):
        """Returns a request's status and JSON reply."""
        return reply_of(self.send(path, body, headers))

    def __call__(self, path, body=None):
        status, reply = self.call(path, body)
        assert status == 200, reply
        return reply

    def finished_rows(self, query=""):
        until(lambda: self.call("/api/rows?limit=0")[1].get("finished"))
        return self(f"/api/rows?{query}")


def reply_of(connection):
    with closing(connection):
        response = connection.getresponse()
        assert response.headers["Content-Type"] == "application/json"
        return response.status, json.load(response)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def served(classifier, data=None, labels=None, fill_model=None, port=0, **layout):
    with listen("127.0.0.1", port) as listener, ExitStack() as stack:
        address, model = (
            Address("127.0.0.1", *listener.getsockname()),
            LiveModel(classifier, fill_model=fill_model),
        )
        table = data and stack.enter_context(reading(str(data), None, Layout(**layout)))
        rows = table and LiveRows(table, model, labels or {})
        with serving(model, rows, listener, address) as worker:
            thread = threading.Thread(target=worker.run, args=[rows and rows.advance])
            thread.start()
            yield Client(address.port, worker)
        thread.join()

"""A small OpenAI-compatible server on loopback, whose model follows rules that a test can work out."""

import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DOCUMENTS = [
    "The harbour froze last winter. Ships waited outside.",
    "The library opened in 1911. Its roof was replaced after a storm.",
    "Bakers start work at four. The bread is sold by noon.",
]
QUESTION = "When did the library open?"
ANSWER = "It opened in 1911. Penguins adore jazz."  # the second sentence is made up


def librarian(prompt):
    """Gives the year if the prompt has it, and then makes something up."""
    year = re.search(r"\b1\d\d\d\b", prompt)
    return f"It opened in {year[0]}. Penguins adore jazz." if year else "I cannot say."


def split(text):
    return re.findall(r" ?\w+|[\s\S]", text)


def copying(before, token):
    """The log-probability of a token: high if it has occurred, and a little different for each length."""
    return -(0.1 if token.strip() in re.findall(r"\w+|\S", before) else 5) - len(token) % 3 / 2


def rendered(body):
    turns = [f"<{m['role']}>{m['content'] or ''}{m.get('tool_calls', '')}" for m in body["messages"]]
    opening = "" if body.get("continue_final_message") else "\n<assistant>"
    return json.dumps(body.get("tools", "")) + "\n".join(turns) + opening


@dataclass
class Fake:
    """`offers` may hold chat, logprobs, prompt_logprobs, echo, apply-template, and shifted for a faulty echo.

    `model` turns a prompt into an answer or a message, and `rivals` into the likeliest first tokens.
    `trouble` gets each request's body, and may return a status and a reply to send instead.
    """

    offers: set
    model: object = librarian
    rivals: object = lambda prompt: {}
    trouble: object = lambda body: None
    models: tuple = ("toy",)
    url: str = ""
    requests: list = field(default_factory=list)  # each a path, its headers and its body

    @property
    def calls(self):
        """The bodies of the requests that ran the model."""
        return [body for path, _, body in self.requests if path.endswith("completions")]

    def reply(self, path, body):
        if path == "/v1/models":
            return 200, {"data": [{"id": name} for name in self.models]}
        if path == "/apply-template" and "apply-template" in self.offers:
            return 200, {"prompt": rendered(body)}
        if path == "/v1/chat/completions" and "chat" in self.offers:
            return 200, self._chat(body)
        if path == "/v1/completions" and "echo" in self.offers:
            return 200, self._completion(body)
        return 404, {"error": {"message": "Not found"}}

    def _written(self, prompt, body):
        """Returns the answer's tokens with their log-probabilities, and why it ended."""
        tokens, most = split(self.model(prompt)), body.get("max_tokens") or body["max_completion_tokens"]
        values = [copying(prompt + "".join(tokens[:at]), token) for at, token in enumerate(tokens)]
        return tokens[:most], values[:most], "length" if len(tokens) > most else "stop"

    def _chat(self, body):
        prompt = rendered(body)
        if body.get("prompt_logprobs") and "prompt_logprobs" in self.offers:
            likelier = {"7": {"decoded_token": "?", "logprob": -0.01, "rank": 1}}
            own = [{"1": {"decoded_token": t, "logprob": v, "rank": 2}} for t, v in _scored(prompt)]
            entries = [None, *(likelier | each for each in own[1:])]
            return {"choices": [{"message": {"content": ""}}], "prompt_logprobs": entries}
        if isinstance(message := self.model(prompt), dict):
            return {"choices": [{"message": message, "finish_reason": "tool_calls"}]}
        tokens, values, reason = self._written(prompt, body)
        choice = {"message": {"content": "".join(tokens)}, "finish_reason": reason, "logprobs": None}
        if body.get("logprobs") and "logprobs" in self.offers:
            tops = [self.rivals(prompt) if at == 0 else {} for at in range(len(tokens))]
            tops = [
                top or {token: 0.0 if self.rivals(prompt) else v}
                for top, token, v in zip(tops, tokens, values, strict=True)
            ]
            listed = [[{"token": t, "logprob": v} for t, v in top.items()] for top in tops]
            each = zip(tokens, tops, listed, strict=True)
            choice["logprobs"] = {
                "content": [{"token": t, "logprob": v[t], "top_logprobs": e} for t, v, e in each]
            }
        return {"choices": [choice]}

    def _completion(self, body):
        tokens, values, reason = self._written(prompt := body["prompt"], body)
        if body.get("echo"):
            before, theirs = map(list, zip(*_scored(prompt), strict=True))
            theirs = [None, *theirs[:-1]] if "shifted" in self.offers else [None, *theirs[1:]]
            tokens, values = before + tokens, theirs + values
        logprobs = {"tokens": tokens, "token_logprobs": values} if "logprobs" in body else None
        return {"choices": [{"text": "".join(tokens), "logprobs": logprobs, "finish_reason": reason}]}


def _scored(text):
    before = ""
    for token in split(text):
        yield token, copying(before, token)
        before += token


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        fake, body = (
            self.server.fake,
            json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}"),
        )
        fake.requests.append((self.path, dict(self.headers), body))
        status, reply = fake.trouble(body) or fake.reply(self.path, body)
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Location", f"{fake.url}/elsewhere")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(*offers, **behaviour):
    fake = Fake(set(offers), **behaviour)
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.fake, fake.url = fake, f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield fake
        finally:
            server.shutdown()

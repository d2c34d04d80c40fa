"""What `whyword serve` refuses, how it gives up unwanted work, and how it starts and stops."""

import os
import re
import signal
import socket
import subprocess
import sys
import threading
from importlib import import_module
from itertools import count

import pytest
import zoo
from live_server import PATIENCE, Client, Held, reply_of, served, until

import whyword
from whyword.web import limits
from whyword.web.address import Address
from whyword.web.limits import RefusalError
from whyword.web.worker import Interrupted


@pytest.fixture
def held():
    """A server whose model waits at the word "hold"."""
    function = Held()
    with served(whyword.load(function, classes=["bad", "good"], token_budget=1)) as client:
        function.texts.clear()
        yield client, function
        function.release.set()


def waiting(client):
    return sum(not job.future.cancelled() for job in client.worker._waiting)


def test_only_this_server_s_own_names_and_page_are_answered(held):
    client, function = held
    own = f"127.0.0.1:{client.port}"
    refused = [{"Host": host} for host in ("site.example", "localhost.site.example", "192.0.2.1", "[", "")]
    refused += [{"Origin": origin} for origin in ("http://site.example", "null", "http://127.0.0.1:1", "")]
    refused.append({"Host": "site.example", "Origin": "http://site.example"})
    for headers in refused:
        for path, body in [("/", None), ("/api/rows", None), ("/api/predict", {"text": "good"})]:
            status, reply = client.call(path, body, headers)
            assert (status, bool(re.search("Host|Origin", reply["error"]))) == (403, True), headers
    assert not function.texts
    tunnel = {"Host": "LocalHost:9", "Origin": "http://localhost:9"}
    for headers in [{}, {"Origin": f"http://{own}"}, {"Host": "[::1]:9"}, tunnel]:
        assert client.call("/api/predict", {"text": "good"}, headers)[0] == 200


def test_another_host_is_reached_by_any_address_but_not_by_any_name():
    address = Address("0.0.0.0", "0.0.0.0", 80)  # nothing is bound
    assert (address.is_loopback, address.url) == (False, "http://localhost:80/")
    for host in ("192.0.2.1:80", socket.gethostname()):
        address.require_same_site(host, f"http://{host}")
    with pytest.raises(RefusalError, match="Host"):
        address.require_same_site("site.example", None)


def test_an_oversized_request_is_refused(held):
    client, _ = held
    announced = client.call("/api/predict", b"", {"Content-Length": str(10**10)})  # before any of it is sent
    chunked = client.call("/api/predict", iter([b" " * 600_000] * 2))
    whole = client.call("/api/predict", b" " * 30_000_000, {"Connection": "close"})
    for status, reply in (announced, chunked, whole):
        assert (status, "1,000,000 bytes" in reply["error"]) == (413, True)


def test_a_full_queue_refuses_at_once_and_predictions_go_first(held, monkeypatch):
    client, function = held
    monkeypatch.setattr(limits, "MOST_WAITING", 2)
    monkeypatch.setattr("whyword.web.worker._HEAD_START", PATIENCE)
    connections = [client.send("/api/predict", {"text": "hold"})]
    assert function.entered.wait(PATIENCE)
    for path, text in [("/api/explain", "second"), ("/api/predict", "first")]:
        connections.append(client.send(path, {"text": text}))
        until(lambda: waiting(client) == len(connections) - 1)
    response = client.send("/api/predict", {"text": "refused"}).getresponse()
    assert (response.status, response.headers["Retry-After"]) == (503, "1")
    assert b"2 requests are waiting" in response.read()
    assert client("/api/model")["labels"] == ["bad", "good"]
    function.release.set()
    assert [reply_of(connection)[0] for connection in connections] == [200] * 3
    assert function.texts[:3] == ["hold", "first", "second"]


def test_hanging_up_stops_a_running_request_and_drops_a_waiting_one(held):
    client, function = held
    running = client.send("/api/explain", {"text": "hold this good long text"})
    assert function.entered.wait(PATIENCE)
    queued = client.send("/api/explain", {"text": "queued"})
    until(lambda: waiting(client) == 1)
    running.close()
    queued.close()
    until(lambda: waiting(client) == 0)
    function.release.set()
    client("/api/predict", {"text": "next"})
    assert function.texts == ["hold this good long text", "next"]


def test_work_past_the_time_limit_is_stopped(held, monkeypatch):
    client, function = held
    monkeypatch.setattr(limits, "MOST_SECONDS", 0)
    status, reply = client.call("/api/explain", {"text": "good"})
    assert (status, "after 0 seconds" in reply["error"], function.texts) == (504, True, [])


@pytest.mark.parametrize(("method", "fast"), [("gates", True), ("attnlrp", False), ("occlusion", True)])
def test_a_pass_can_be_stopped_at_any_module_and_leaves_no_trace(method, fast):
    model, tokenizer = zoo.build("bert", zoo.tokenizer("wordpiece"))
    classifier = whyword.load(model, tokenizer, fast=fast)
    expected, backend = whyword.explain(classifier, zoo.TEXT, method=method), classifier.backend

    def checks_until(last):
        numbers = count(1)

        def check():
            if next(numbers) == last:
                raise Interrupted

        with classifier.interruptible(check):
            assert classifier.backend == backend
            assert whyword.explain(classifier, zoo.TEXT, method=method).units == expected.units
        return next(numbers) - 1

    total = checks_until(None)
    for last in range(1, total + 1, total // 12):
        with pytest.raises(Interrupted):
            checks_until(last)
    assert all(each.requires_grad and each.grad is None for each in model.parameters())
    assert checks_until(None) == total


def test_the_way_back_is_checked_too_and_other_threads_are_not(tiny):
    checks = []
    with tiny.interruptible(lambda: checks.append(sys._getframe(1).f_code.co_name)):
        (other := threading.Thread(target=whyword.explain, args=(tiny, "Dull."))).start()
        other.join()
        assert not checks
        whyword.explain(tiny, "Dull.", method="gradient")
    assert min(checks.count("hook"), len(checks) - checks.count("hook")) >= 9  # three in each layer


def test_a_taken_port_is_reported_before_the_model_loads(run, held):
    status, out, err = run("serve", "--port", held[0].port, "--model", "/no/such/model")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert f"Port {held[0].port} is taken" in err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--host", ""], "--host is empty"),
        (["--text-column", "review"], "go with --data"),
        (["--long", "cut"], "value of long"),
        (["--data", "/no/such.csv"], "such.csv"),
        (["--fill-model", zoo.TINY_BERT], "masked language model"),
    ],
)
def test_a_bad_flag_ends_the_command_with_one_line(run, flags, cause):
    status, _, err = run("serve", "--port", 0, "--model", zoo.TINY_BERT, *flags)
    assert (status, err.count("\n"), cause in err) == (2, 1, True)


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert run("serve") == (
        2,
        "",
        "Error: The live page needs the serve extra. Install it with: pip install uvicorn\n",
    )


@pytest.mark.parametrize("is_loopback", [True, False])
def test_only_another_host_brings_a_warning(run, monkeypatch, is_loopback):
    monkeypatch.setattr(Address, "is_loopback", is_loopback)  # the port stays on loopback
    monkeypatch.setattr(import_module("whyword.web.worker").Worker, "run", lambda *_: None)
    status, out, err = run(
        "serve", "--port", 0, "--model", "live_server:by_words", "--class", "a", "--class", "b"
    )
    assert (status, "http://127.0.0.1:" in out, "no login" in err) == (0, True, not is_loopback)


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C to a process group")
def test_ctrl_c_ends_the_command_quietly_in_the_middle_of_work(tmp_path):
    (table := tmp_path / "rows.csv").write_text("text,label\nA dull film.,negative\nA good film.,positive\n")
    flags = "--port=0", f"--model={zoo.TINY_BERT}", f"--data={table}"
    with subprocess.Popen(
        [sys.executable, "-m", "whyword", "serve", *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background jobs ignore Ctrl-C, and so would their children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            client = Client(int(re.search(r":(\d+)/", process.stdout.readline())[1]))
            assert client.finished_rows()["total"] == 2
            slow = client.send("/api/explain", {"text": "so dull " * 60, "method": "smoothgrad:samples=2500"})
            client("/api/model")
            os.killpg(process.pid, signal.SIGINT)
            assert reply_of(slow) == (503, {"error": "The server is stopping. Start it again."})
            assert (*process.communicate(timeout=PATIENCE), process.returncode) == ("", "", 0)
        finally:
            process.kill()

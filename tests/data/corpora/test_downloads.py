"""The download cache, against a server on the loopback interface."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from public_sets import treebank, zipped

from whyword.data.corpora import downloads
from whyword.data.corpora.downloads import Remote
from whyword.data.sources import FORMATS, KINDS, read
from whyword.errors import InputError

OFFICIAL = dict(downloads.REMOTES)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WHYWORD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "REMOTES", {})  # so that no test can reach a real host
    return tmp_path / "cache"


@pytest.fixture
def server(tmp_path):
    content = zipped(tmp_path / "sst", treebank()).read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.path)
            body = b"<!DOCTYPE html>Log in" if self.path == "/page.zip" else content
            self.send_response(404 if self.path == "/absent.zip" else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:50] if self.path == "/cut.zip" else body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.url = [], f"http://127.0.0.1:{served.server_port}"
        served.sha256 = hashlib.sha256(content).hexdigest()
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


def test_every_public_set_can_be_downloaded():
    assert (*OFFICIAL, *FORMATS) == KINDS


@pytest.mark.parametrize("checked", [True, False])
def test_a_set_is_downloaded_once(server, cache, checked):
    downloads.REMOTES["sst"] = [Remote(f"{server.url}/sst.zip", server.sha256 if checked else None)]
    assert read("sst").examples[0].id == "2"
    assert read("sst", split="dev").examples[0].id == "4"
    assert server.requests == ["/sst.zip"]
    assert [path.name for path in (cache / "sst").iterdir()] == ["sst.zip"]


def test_only_the_files_of_the_split_are_downloaded(server, cache):
    downloads.REMOTES["esnli"] = [r._replace(url=f"{server.url}/{r.name}") for r in OFFICIAL["esnli"]]
    assert downloads.fetch("esnli") == cache / "esnli"
    assert server.requests == ["/esnli_test.csv"]


@pytest.mark.parametrize(
    ("name", "sha256", "cause"),
    [
        ("sst.zip", "0" * 64, "checksum"),
        ("absent.zip", None, "answered 404"),
        ("cut.zip", None, "connection failed"),
        ("page.zip", None, "web page"),
    ],
)
def test_a_failed_download_leaves_no_file(server, cache, name, sha256, cause):
    downloads.REMOTES["sst"] = [Remote(f"{server.url}/{name}", sha256)]
    with pytest.raises(InputError, match=cause):
        read("sst")
    assert not list((cache / "sst").iterdir())


def test_offline_the_error_says_which_file_to_put_where(cache):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # bound but not listening, so it refuses
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/sst.zip"
        downloads.REMOTES["sst"] = [Remote(url)]
        with pytest.raises(InputError) as raised:
            read("sst")
        assert f"Save {url} as {str(cache / 'sst' / 'sst.zip')!r}" in str(raised.value)
        zipped(cache / "sst" / "sst", treebank())
        assert read("sst").examples[0].id == "2"


def test_a_cached_file_that_changed_is_refused_and_kept(server, cache):
    downloads.REMOTES["sst"] = [Remote(f"{server.url}/sst.zip", server.sha256)]
    downloads.fetch("sst").write_bytes(b"changed")
    with pytest.raises(InputError, match="Delete it"):
        read("sst")
    assert (cache / "sst" / "sst.zip").read_bytes() == b"changed"


def test_an_unusable_cache(server, cache):
    downloads.REMOTES["sst"] = [Remote(f"{server.url}/sst.zip")]
    cache.write_text("a file")
    with pytest.raises(InputError, match="Set WHYWORD_CACHE"):
        read("sst")

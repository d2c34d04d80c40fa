import pytest
from browser import chromium
from live_server import by_words, served

import whyword


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def model():
    return whyword.load(by_words, classes=["bad", "good"])


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    """A server of `by_words` with a table of 25 rows, of which only r20 is wrong."""
    rows = [
        f"r{n},A {'good' if n % 2 else 'dull'} film {n}.,{'good' if n % 2 or n == 20 else 'bad'}"
        for n in range(25)
    ]
    (path := tmp_path_factory.mktemp("rows") / "films.csv").write_text("\n".join(["id,text,label", *rows]))
    with served(whyword.load(by_words, classes=["bad", "good"]), path) as client:
        yield client

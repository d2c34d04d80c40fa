import gc
import os
import sys
from functools import cache
from pathlib import Path

import pytest
import torch
import typer.main
from hypothesis import settings
from zoo import DISTILBERT, TINY_BERT

import whyword
from whyword.cli import main

if "PYTEST_XDIST_WORKER" in os.environ:  # the workers share the cores, and tiny models gain nothing from more
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)

gc.set_threshold(100_000)
_built_once = cache(typer.main.get_command)  # building the commands takes longer than most of them run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module", autouse=True)
def _sparing_the_garbage_collector():
    """Libraries and shared models live as long as the process, so searching them for garbage wastes time."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """An index of training rows goes into the user's cache, which tests must leave alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHYWORD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def tiny():
    return whyword.load(TINY_BERT, device="cpu")


@pytest.fixture(scope="session")
def distilbert():
    return whyword.load(DISTILBERT, device="cpu")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("WHYWORD_TEST_DATA")
    if not folder:
        pytest.skip("needs the data sets: set WHYWORD_TEST_DATA to their folder")
    assert Path(folder).is_dir(), f"WHYWORD_TEST_DATA names {folder}, which is not a folder"
    return Path(folder)


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command line here, and gives its exit status, standard output and standard error."""
    monkeypatch.setattr(typer.main, "get_command", _built_once)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["whyword", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run

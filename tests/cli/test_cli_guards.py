"""What every command shares: repeated flags and standard output."""

import errno
import os
import sys
from pathlib import Path

import pytest
import typer.main
import zoo

from whyword import InputError
from whyword.cli import app

EXPLAIN = "explain", "--model", zoo.TINY_BERT, "--method", "gradient"
RELEASE = zoo.FIXTURES / "release-0.1.0"
FULL = Path("/dev/full")
PRINTING = {
    "help": ["--help"],
    "version": ["--version"],
    "methods": ["methods"],
    "text": [*EXPLAIN, "A dull film."],
    "file": [*EXPLAIN, "--input", RELEASE / "reviews.csv"],
    "summarize": ["summarize", RELEASE / "explanations.jsonl"],
    "dry run": ["study", "run", "smoke", "--dry-run"],  # so short that only the final flush fails
}


def single_valued_flags(command, words=()):
    for flag in command.params:
        if flag.param_type_name == "option" and not flag.is_flag and not flag.multiple:
            yield words, flag.opts[0]
    for name, below in getattr(command, "commands", {}).items():
        yield from single_valued_flags(below, (*words, name))


def test_a_second_value_is_refused_for_every_flag_that_takes_one():
    command = typer.main.get_command(app)
    flags = list(single_valued_flags(command))
    assert len(flags) > 80
    for words, flag in flags:
        for repeated in ([flag, "1", flag, "2"], [f"{flag}=1", flag, "2"], [flag, "1", f"{flag}="]):
            with pytest.raises(InputError, match=f"{flag} takes one value"):
                command.make_context("whyword", [*words, *repeated])


def test_a_repeated_flag_exits_2_with_one_line(run):
    status, out, err = run(*EXPLAIN, "A dull film.", "--target", "negative", "--target=positive")
    assert (status, out, err.count("\n"), "--target" in err) == (2, "", 1, True)


@pytest.mark.parametrize(
    "more",
    [
        ["ok", f"--model={zoo.TINY_BERT}", "--overwrite", "--overwrite"],
        ["ok", "--method", "random"],
        ["ok", "--pair", "--model=other"],
        ["--", "--model=other"],
    ],
)
def test_harmless_repeats_and_texts_that_look_like_flags_pass(run, more):
    assert run(*EXPLAIN, *more)[0] == 0


@pytest.mark.parametrize(
    "command", ["keywords --data=", "compare --keywords=", "compare --explanations=", "compare --data=squad:"]
)
def test_no_input_is_overwritten_by_the_output(run, tmp_path, command):
    (path := tmp_path / "mine.json").write_text("[]")
    status, _, err = run(*f"{command}{path}".split(" ", 1), "--output", path, "--overwrite")
    assert (status, "output is the input" in err, path.read_text()) == (2, True, "[]")


def printing_to(stream, run, arguments):
    """Returns the status and standard error. Closing the stream flushes it, as Python does when it exits."""
    with stream, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        return run(*arguments)[::2]


@pytest.mark.skipif(not FULL.exists(), reason="needs /dev/full")
@pytest.mark.parametrize("name", PRINTING)
def test_a_full_disk_under_standard_output_is_one_line(run, name):
    status, err = printing_to(FULL.open("w"), run, PRINTING[name])
    assert (status, err.count("Error")) == (2, 1)
    assert "standard output: No space left on device" in err.splitlines()[-1]


@pytest.mark.parametrize("name", ["methods", "text", "dry run"])
def test_a_closed_pipe_ends_quietly(run, name):
    reader, writer = os.pipe()
    os.close(reader)
    assert printing_to(os.fdopen(writer, "w"), run, PRINTING[name]) == (1, "")


def test_a_full_disk_under_another_library_is_one_line(run, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("whyword.summaries.api.summary_of", full)
    status, _, err = run(*PRINTING["summarize"])
    assert (status, err.count("\n"), "No space left" in err) == (2, 1, True)


def test_redirected_output_is_utf_8_whatever_the_systems_code_page(run, tmp_path):
    printing_to((tmp_path / "out.txt").open("w", encoding="cp1252"), run, [*EXPLAIN, "Řeka café 好"])
    assert "Řeka café 好" in (tmp_path / "out.txt").read_text("utf-8")

"""The journal: an output resumes after a stop at any byte, and whatever is not this run's is left alone."""

import os

import pytest
from filelock import lock_descriptor
from hypothesis import given
from hypothesis import strategies as st
from refusals import refusal

from whyword.runs.journal import Piece, locked

PIECES = [Piece(b"{%d\nrow}\n" % i, failed=i == 1, sketch=None if i == 1 else i / 2) for i in range(4)]
RUN = {"model": "a", "input": "b"}


def finish(path, run=RUN, head=b"head\n", recheck=lambda sketches: None):
    with locked(path) as output:
        if not output.resume(run, head, b"{", recheck):
            output.begin(run, head)
        output.add(PIECES[output.counts.rows :])
        return output.counts.rows, output.counts.failed


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@given(st.integers(0, 70), st.integers(0, 150), st.sampled_from([b"", b"head\n"]))
def test_a_stop_at_any_byte_of_either_file_is_recovered(tmp_path_factory, data, journal, head):
    path = tmp_path_factory.mktemp("run") / "o"
    finish(path, head=head)
    whole, log = files(path.parent), path.with_name(".o.whyword")
    os.truncate(log, min(log.stat().st_size, log.read_bytes().index(b"\n") + 1 + journal))
    entered = log.read_bytes().count(b"\n") - 1  # a row is never ahead of its entry
    os.truncate(path, min(data, len(head) + entered * len(PIECES[0].content)))
    resumed = max(0, path.stat().st_size - len(head)) // len(PIECES[0].content)
    assert finish(path, head=head) == (resumed, resumed > 1)
    assert path.read_bytes() == head + b"".join(piece.content for piece in PIECES)
    assert files(path.parent) == whole


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("o", lambda content: content.replace(b"row", b"ROW"), "was changed"),
        ("o", lambda content: content + b"mine\n", "was changed"),
        ("o", lambda content: b"mine", "was changed"),
        (".o.whyword", lambda content: content + b"mine\n", "was changed"),
        (".o.whyword", lambda content: content[:20], "is not the output of a run"),
        (".o.whyword", lambda content: b"[1]\n", "is not the output of a run"),
        (".o.whyword", None, "is not the output of a run"),
    ],
    ids=["edited", "appended", "replaced", "odd entry", "cut journal", "odd journal", "no journal"],
)
def test_a_file_that_whyword_did_not_write_so_is_refused_and_kept(tmp_path, name, edit, message):
    finish(tmp_path / "o")
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(edit(content)) if edit else (tmp_path / name).unlink()
    before = files(tmp_path)
    assert message in refusal(finish, tmp_path / "o")
    assert files(tmp_path) == before


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"run": {"model": "c", "input": "d"}}, "another model and input,"),
        ({"head": b"other\n"}, "another version of whyword,"),
    ],
)
def test_another_run_is_named(tmp_path, other, message):
    finish(tmp_path / "o")
    assert message in refusal(finish, tmp_path / "o", **other)


def test_the_recheck_gets_the_sketches_before_anything_is_changed(tmp_path):
    finish(path := tmp_path / "o")
    os.truncate(path, path.stat().st_size - 1)
    before, seen = files(tmp_path), []
    finish(path, recheck=lambda sketches: seen.extend([sketches, files(tmp_path)]))
    assert seen == [{0: 0, 2: 1}, before]


def test_a_second_run_is_refused_and_a_run_that_writes_nothing_leaves_nothing(tmp_path):
    with locked(tmp_path / "o"):
        assert "Another run" in refusal(finish, tmp_path / "o")
        assert set(files(tmp_path)) == {"o", ".o.whyword"}
        with (tmp_path / "o").open("rb") as reader:  # on Windows a browser could not open a locked page
            assert lock_descriptor(reader.fileno(), blocking=False)
    assert files(tmp_path) == {}

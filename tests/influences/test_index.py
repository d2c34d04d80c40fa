import numpy as np
import pytest
import taught
import torch
import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from refusals import refusal

import whyword
from whyword import Example
from whyword.influences import sketched_rows
from whyword.influences.index import DAMPING
from whyword.influences.whitening import Whitening

ROWS = taught.reviews(60, flipped=(4, 9))
TEXT = "A dull story with a wonderful cast ."


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("WHYWORD_CACHE", str(tmp_path))
    return tmp_path / "influence"


@pytest.fixture
def sketched(monkeypatch):
    """Makes blocks of 20 rows, and lists the size of each that is computed."""
    sizes, original = [], sketched_rows._sketch_block

    def counting(classifier, long, rows):
        if len(sizes) == counting.stops_after:
            raise KeyboardInterrupt
        sizes.append(len(rows))
        return original(classifier, long, rows)

    counting.sizes, counting.stops_after = sizes, None
    monkeypatch.setattr(sketched_rows, "_CHARACTERS_IN_A_BLOCK", 20 * 64)
    monkeypatch.setattr(sketched_rows, "_sketch_block", counting)
    return counting


def scores(model, rows=ROWS, **keywords):
    (found,) = whyword.influence(model, [TEXT], rows, top=None, **keywords)
    by_id = {row.id: row.score for row in found.rows}
    return np.array([by_id[row.id] for row in rows])


def test_the_scores_follow_their_formula_on_exact_gradients(tiny):
    model, tokenizer = taught.stock()
    by_row = [taught.exact(model, tokenizer, row.text, row.labels[0]) for row in ROWS]
    margins, known = (torch.stack(each).double() for each in zip(*by_row, strict=True))
    asked, p = taught.exact(model, tokenizer, TEXT, "positive")[1].double(), margins.sigmoid()
    kernel, weights = known @ known.T, p * (1 - p)
    damping = DAMPING * (weights * kernel.diagonal()).mean()
    # G (G'WG + damping I)^-1 equals (GG'W + damping I)^-1 G, which is small enough to solve.
    expected = torch.linalg.solve(kernel * weights + damping * torch.eye(len(p)), known @ asked) * (1 - p)
    found = scores(tiny, target="positive")
    zoo.assert_close(found, expected, 0.15)
    assert np.corrcoef(found / (1 - p).numpy(), expected / (1 - p))[0, 1] > 0.98


def test_a_training_text_is_most_like_its_own_row(tiny):
    (found,) = whyword.influence(tiny, [ROWS[7]], ROWS, target=ROWS[7].labels[0], top=2)
    assert (found.alike[0].id, found.alike[0].score) == ("r7", pytest.approx(1, abs=1e-3))
    assert [row.label for row in found.alike] == [found.target] * 2


def test_training_on_a_row_moves_the_target_as_its_score_says(tiny):
    (found,) = whyword.influence(tiny, [TEXT], ROWS, target="positive", top=3)
    model, tokenizer = taught.stock()
    asked = taught.exact(model, tokenizer, TEXT, "positive")[1]
    moves = [float(taught.exact(model, tokenizer, row.text, row.label)[1] @ asked) for row in found.rows]
    assert (
        np.sign(moves).tolist() == np.sign([row.score for row in found.rows]).tolist() == [1] * 3 + [-1] * 3
    )


@settings(max_examples=20)
@given(st.integers(1, 20), st.integers(1, 8), st.floats(0.01, 100))
def test_whitening_is_the_inverse_whether_rows_or_columns_are_more(count, width, damping):
    generator = torch.Generator().manual_seed(count)
    rows, weights = torch.randn(count, width, generator=generator), torch.rand(count, generator=generator)
    whitening = Whitening.of(rows.split(3), weights.double(), damping)
    expected = rows @ torch.linalg.solve(rows.T * weights @ rows + damping * torch.eye(width), rows.T)
    zoo.assert_close(whitening.products(rows, rows.split(3)), expected, 1e-3)
    zoo.assert_close(whitening.squares(rows), expected.diagonal(), 1e-3)


def test_a_stopped_index_resumes_and_a_damaged_block_is_made_again(tiny, sketched, cache, monkeypatch):
    sketched.stops_after = 2
    with pytest.raises(KeyboardInterrupt):
        scores(tiny)
    sketched.stops_after = None
    resumed = scores(tiny)
    assert sketched.sizes == [20, 20, 20]
    (block,) = cache.glob("*/1.pt")
    block.write_bytes(block.read_bytes()[:1000])
    assert scores(tiny).tolist() == resumed.tolist()
    assert len(sketched.sizes) == 4
    monkeypatch.setenv("WHYWORD_CACHE", str(cache / "other"))
    assert scores(tiny).tolist() == resumed.tolist()


def test_an_index_serves_only_the_same_weights_texts_and_labels(sketched):
    model, tokenizer = taught.stock()
    live, rows = whyword.load(model, tokenizer), ROWS[:4]
    before = scores(live, rows)
    renamed = [Example(row.text, id=f"new {row.id}", labels=row.labels) for row in rows]
    assert scores(live, renamed).tolist() == before.tolist()
    assert len(sketched.sizes) == 1
    scores(live, [Example(rows[0].text, id=0, labels="positive"), *rows[1:]])
    scores(live, [Example("A bad film .", id=0, labels="negative"), *rows[1:]])
    model.classifier.weight.data *= 2
    assert scores(live, rows).tolist() != before.tolist()
    assert len(sketched.sizes) == 4


def test_the_users_model_comes_back_as_it_was(tiny):
    model, tokenizer = taught.stock()
    model.train()
    with torch.inference_mode():
        found = scores(whyword.load(model, tokenizer), ROWS[:6])
    zoo.assert_close(found, scores(tiny, ROWS[:6]), 1e-4)
    assert model.training
    assert all(each.requires_grad and each.grad is None for each in model.parameters())
    assert not any(each._forward_hooks for each in model.modules() if isinstance(each, torch.nn.Linear))


def test_rows_that_cannot_be_used_are_left_out_and_named(tiny):
    odd = [
        Example("good " * 200, id="long", labels="positive"),
        Example("no label"),
        Example("\0", labels="positive"),
    ]
    with pytest.warns(whyword.ExplanationWarning) as warned:
        (found,) = whyword.influence(tiny, [TEXT], [*odd, *ROWS[:3]], top=None)
    assert {row.id for row in found.rows} == {"long", "r0", "r1", "r2"}
    assert [str(each.message) for each in warned] == list(found.warnings)
    assert all(part in " ".join(found.warnings) for part in ("one label: 1", "Row 'long'", "once: Row '2'"))
    assert "No training row" in refusal(whyword.influence, tiny, [TEXT], odd[:1], long="error")


def test_a_cache_that_cannot_be_written_is_refused(tiny, cache):
    cache.write_text("in the way")
    assert "Set WHYWORD_CACHE" in refusal(scores, tiny, ROWS[:2])

import pytest

from whyword.diagnosis.checks import brittleness


@pytest.fixture(scope="module", autouse=True)
def few_rows_for_brittleness():
    """Otherwise those edits are nearly half of the texts that a small audit predicts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(brittleness, "MOST_ROWS", 40)
        yield

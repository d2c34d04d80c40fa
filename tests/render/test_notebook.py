"""The example notebook runs in a real kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples" / "tour.ipynb"


def test_the_notebook_is_stored_without_outputs():
    assert [cell.source for cell in nbformat.read(NOTEBOOK, 4).cells if cell.get("outputs")] == []


@pytest.mark.hub
def test_the_notebook_runs_and_its_results_draw_themselves(tmp_path):
    notebook = NotebookClient(nbformat.read(NOTEBOOK, 4), timeout=600).execute(cwd=str(tmp_path))

    def shown(call, kind="text/html"):
        (cell,) = [cell for cell in notebook.cells if cell.cell_type == "code" and call in cell.source]
        return "".join(output.data[kind] for output in cell.outputs if "data" in output)

    assert "Perfect if you enjoy waiting." in shown("whyword.predict(")
    assert "Prediction" in shown("whyword.explain_many(")
    assert "<th>score</th>" in shown("whyword.to_frame(")
    assert "background: rgba(255.0, " in shown(".to_shap(")
    assert "rude" in shown("whyword.summarize(")
    assert "accuracy" in shown("whyword.audit(")
    assert shown("whyword.read(", "text/plain") == "True"

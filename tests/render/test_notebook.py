"""The example notebook runs, and IPython can draw its results."""

import ast
from pathlib import Path

import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter

NOTEBOOK = Path(__file__).parents[2] / "examples" / "tour.ipynb"


def test_the_notebook_is_stored_without_outputs():
    assert [cell.source for cell in nbformat.read(NOTEBOOK, 4).cells if cell.get("outputs")] == []


def last_value(source, names):
    """Runs a cell. Returns the value of its last statement, if that is an expression."""
    tree = ast.parse(source)
    last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, NOTEBOOK.name, "exec"), names)
    return last and eval(compile(ast.Expression(last), NOTEBOOK.name, "eval"), names)


@pytest.mark.hub
def test_the_notebook_runs_and_its_results_draw_themselves(tmp_path, monkeypatch):
    names, outputs, displayed = {}, {}, []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("shap.plots._text.ipython_display", displayed.append)
    for cell in nbformat.read(NOTEBOOK, 4).cells:
        if cell.cell_type == "code":
            value = last_value(cell.source, names)
            outputs[cell.source], _ = DisplayFormatter().format(displayed.pop() if displayed else value)

    def shown(call, kind="text/html"):
        (output,) = [output for source, output in outputs.items() if call in source]
        return output[kind]

    assert "Perfect if you enjoy waiting." in shown("whyword.predict(")
    assert "Prediction" in shown("whyword.explain_many(")
    assert "<th>score</th>" in shown("whyword.to_frame(")
    assert "background: rgba(255.0, " in shown(".to_shap(")
    assert "rude" in shown("whyword.summarize(")
    assert "accuracy" in shown("whyword.audit(")
    assert shown("whyword.read(", "text/plain") == "True"

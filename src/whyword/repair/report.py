"""Says what a repair changed and why, for a terminal or as JSON."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from whyword.defaults import FORMAT
from whyword.render.console import capture, open_console
from whyword.render.formatting import counted, one_line, printable
from whyword.repair.plan import Plan
from whyword.repair.training_file import MARK, MARK_COLUMN, TrainingFile


def as_dict(plan: Plan, training: TrainingFile, output: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "kind": "repair",
        "train_data": training.name,
        "output": output,
        "rows": len(training.examples),
        "added": len(plan.copies),
        "relabelled": [training.examples[at].id for at in sorted(plan.relabelled)],
        "marked_in": training.mark_column,
        "changes": [change._asdict() for change in plan.changes],
        "left": plan.left,
        "warnings": [*training.notes, *plan.warnings],
    }


def as_text(plan: Plan, training: TrainingFile, output: str) -> str:
    return capture(open_console(), _parts(plan, training, one_line(output)))


def _parts(plan: Plan, training: TrainingFile, output: str) -> Iterator[RenderableType]:
    kept = f"the {counted(len(training.examples), 'row')} of {one_line(training.name)}"
    if not plan.changes:
        yield Text(f"There is no shortcut, brittleness or new label to act on, so {output} has just {kept}.")
    else:
        yield Text(f"{output} has {kept}, and {len(plan.copies):,} more.", "bold")
        yield ""
        yield _list([(f"{n}.", f"{change.what} {change.why}") for n, change in enumerate(plan.changes, 1)])
    if plan.copies:
        column = (
            f"{'the new column ' * (training.mark_column == MARK_COLUMN)}{one_line(training.mark_column)}"
        )
        yield ""
        yield Text(f'Each added row is a copy at the end, whose {column} begins with "{MARK}:".')
    if plan.left:
        yield ""
        yield Text("Findings that this does not answer", "bold")
        yield _list([("-", text) for text in plan.left])
    if plan.changes:
        yield ""
        yield Text(f"Next, train on {output}, and audit the old model with --versus and the new one.")


def _list(items: list[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 1))
    for bullet, text in items:
        table.add_row(bullet, Text(printable(text)))
    return table

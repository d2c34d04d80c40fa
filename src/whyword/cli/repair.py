"""`whyword repair`"""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument

from whyword.cli import options as shared
from whyword.cli.messages import tell, tell_outcome
from whyword.cli.model_flags import with_optional_model_flags
from whyword.cli.options import option
from whyword.errors import InputError
from whyword.runs.checkpoint import Checkpoint


@shared.with_table_flags("rationale_column", "answer_column", "focus_column")
@with_optional_model_flags
def repair(
    audit: Annotated[Path, Argument(metavar="AUDIT.json", help="The record that audit --output wrote.")],
    train_data: Annotated[str, option("FILE", "The training file. It is never changed.")],
    output: Annotated[Path, option("FILE", "The new training file, with the old one's ending.")],
    suspects: Annotated[
        str | None, option("FILE", "The table of suspect training rows, with new_label filled in.")
    ] = None,
    skip: Annotated[
        list[str] | None,
        option("PHRASE|EDIT", "A shortcut or an edit to add no rows for. Repeat it for several."),
    ] = None,
    labels: shared.Labels = None,
    long: shared.Long = None,
    seed: shared.Seed = 0,
    format_: shared.Format = "text",
    overwrite: shared.Overwrite = False,
    *,
    checkpoint: Checkpoint,
    layout: "shared.Layout",
) -> None:
    """Write a new training file that answers an audit's findings."""
    from whyword.cli.outputs import check_output
    from whyword.model.tokens import check_long
    from whyword.records.files import write
    from whyword.records.reading import read_file
    from whyword.repair import report
    from whyword.repair.plan import head_of, plan_for, repairable
    from whyword.repair.relabelling import new_labels
    from whyword.repair.training_file import TrainingFile

    if not checkpoint.name and (checkpoint.keywords or long):
        raise InputError("The flags of a model go with --model. Name the audited model, or drop them.")
    if labels and suspects is None:
        raise InputError("--labels matches the labels in --suspects. Give that table, or drop --labels.")
    check_long(long)
    if (wanted := _endings(train_data)) != _endings(output):
        raise InputError(
            f"The new file has the old one's format. Give --output a name that ends in {wanted!r}."
        )
    check_output(output, overwrite, [output.suffix.lower()], Path(train_data).expanduser(), audit, suspects)
    kind, record = read_file(audit)
    if kind != "audit":
        raise InputError(f"{str(audit)!r} is no audit. Give the .json file that audit --output wrote.")
    head = head_of(record)
    repairable(record, skip or ())
    with ExitStack() as cleanup:
        training = TrainingFile(train_data, layout, head, cleanup)
        for note in training.notes:
            tell("Note", note)
        relabelled = (
            {} if suspects is None else new_labels(suspects, training, head, shared.label_pairs(labels))
        )
        model = checkpoint.load() if checkpoint.name else None
        if model and not (model.traits.labels_the_text and model.labels[1:]):
            raise InputError(f"{model.name} does not choose among labels. Name the audited model.")
        plan = plan_for(record, training, relabelled, skip or (), model, long, seed)  # type: ignore[arg-type]
        write(output, training.written(plan.copies, relabelled))
    if suspects is not None and not relabelled:
        plan.warnings.append(f"No new_label in {suspects} differs from its row's label.")
    if format_ == "json":
        print(json.dumps(report.as_dict(plan, training, str(output))), flush=True)
    else:
        print(report.as_text(plan, training, str(output)), flush=True)
    tell_outcome([output], plan.warnings)


def _endings(path: str | Path) -> str:
    """Returns a file's ending, and before that of a compressed file the one inside."""
    suffixes = [suffix.lower() for suffix in Path(path).suffixes]
    return "".join(suffixes[-2:] if suffixes[-1:] in ([".gz"], [".bz2"], [".xz"]) else suffixes[-1:])

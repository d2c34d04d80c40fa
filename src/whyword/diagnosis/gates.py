"""The gates of `--fail-on` and `--fail-under`, which turn an audit's results into an exit status."""

from collections.abc import Iterator
from dataclasses import dataclass

from whyword.errors import InputError, unknown
from whyword.evaluation.intervals import ALPHA
from whyword.records.audit import Audit
from whyword.render.formatting import counted

KINDS = "shortcut", "slice", "regression", "instruction", "steering"


@dataclass(frozen=True)
class Gates:
    """A gate that could never fail is refused before the model runs, so that it does not pass in silence.

    Attributes:
        kinds: The kinds of finding on which to fail.
        least_accuracy: The accuracy under which to fail.
        saves_suspects: Whether a table of suspect labels is to be saved, which has needs of the same kind.
        saves_training_suspects: The same for the table of suspect training rows.
    """

    kinds: tuple[str, ...] = ()
    least_accuracy: float | None = None
    saves_suspects: bool = False
    saves_training_suspects: bool = False

    def __post_init__(self) -> None:
        for kind in self.kinds:
            if kind not in KINDS:
                raise unknown("kind of finding for --fail-on", kind, KINDS)
        if (least := self.least_accuracy) is not None and not 0 <= least <= 1:
            raise InputError(f"--fail-under takes an accuracy from 0 to 1, such as 0.9, not {least:g}.")

    def require_checks(self, *, classes: bool, versus: bool, instructions: bool, log: bool) -> None:
        """Raises InputError unless the audit has the check behind each gate. The keywords say what it has."""
        of_classes = "a model that chooses among labels, audited without --prompt-only"
        needs = {
            "shortcut": (classes, of_classes),
            "slice": (classes or log, f"a log of answers, or {of_classes}"),
            "regression": (versus, "a second model, named by --versus"),
            "instruction": (
                instructions,
                "--system, or a --prompt with sentences on other lines than {text}",
            ),
            "steering": (log, "a log with documents or tool results, and a model that writes answers"),
        }
        if self.saves_suspects and not classes:
            raise InputError(f"A .csv of suspect labels needs {of_classes}. Save .html or .json.")
        for kind in self.kinds:
            is_met, need = needs[kind]
            if not is_met:
                raise InputError(f"--fail-on {kind} needs {need}. Give that, or drop the flag.")

    def require_labels(self, has_labels: bool, is_log: bool = False) -> None:
        free = ("steering", "slice") if is_log else ()
        needing = [f"--fail-on {kind}" for kind in self.kinds if kind not in free]
        needing += ["--fail-under"] * (self.least_accuracy is not None)
        needing += ["A .csv of suspect labels"] * self.saves_suspects
        needing += ["--suspects"] * self.saves_training_suspects
        if needing and not has_labels:
            raise InputError(
                f"{needing[0]} needs true labels, and the data has none. Name them with --label-column."
            )

    def failures(self, audit: Audit, audited_share: float) -> Iterator[str]:
        """Yields a sentence for each gate that the audit fails. It covers that share of the data's rows."""
        if self.least_accuracy is not None:
            yield from _too_inaccurate(audit, self.least_accuracy, audited_share)
        for kind in dict.fromkeys(self.kinds):
            if kind == "steering" and audit.steering is None:
                yield "--fail-on steering: The log could not be tested for steering. See what was left out."
            elif kind != "regression" or _is_worse(audit):
                told = "versus" if kind == "regression" else kind
                yield from (f"--fail-on {kind}: {f['text']}" for f in audit.findings if f["kind"] == told)


def _is_worse(audit: Audit) -> bool:
    if audit.versus is None or (p_value := audit.versus["p_value"]) is None:
        return False
    return p_value < ALPHA and (audit.versus["broke"] or 0) > (audit.versus["fixed"] or 0)


def _too_inaccurate(audit: Audit, least: float, audited_share: float) -> Iterator[str]:
    """A row that failed counts as wrong. Under --limit, only that share of the unreadable rows counts."""
    unreadable = round(audited_share * audit.skipped.get("unreadable_row", 0))
    failed = audit.skipped.get("unusable_text", 0) + unreadable
    if audit.accuracy is None:
        yield "No audited row has a true label, so --fail-under cannot be met."
        return
    accuracy = round(audit.accuracy["mean"] * audit.labelled) / (audit.labelled + failed)
    if accuracy < least:
        counting = f", with the {counted(failed, 'row')} that failed counted as wrong" if failed else ""
        yield f"The accuracy is {accuracy:.6g}{counting}, which is under {least:g}."

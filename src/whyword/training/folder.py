"""From a task to a folder with a trained model, each epoch's model, and a record of the training."""

import json
import shutil
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from whyword.data import shortcuts
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.records.explanation import FORMAT
from whyword.records.files import read_json, write
from whyword.records.locks import own_folder
from whyword.render.training import loss_curves
from whyword.training.recipe import RECORD, Task

Progress = Callable[[float, int], None]


def require_extras() -> None:
    if missing := [name for name in ("accelerate", "matplotlib") if find_spec(name) is None]:
        raise InputError(f"Training needs the train extra. Install it with: pip install {' '.join(missing)}")


def train(
    task: Task, out: Path, device: str | None = None, progress: Progress | None = None
) -> dict[str, Any]:
    """The record. An unfinished training in `out` goes on, and a finished one is left as it is."""
    described = task.described()
    with own_folder(out, RECORD):
        record = read_json(out / RECORD) if (out / RECORD).exists() else {}
        begun = record.get("finished") or any(out.glob("epoch-*")) or any(out.glob("work/*/*"))
        if begun and (
            changed := [key for key, value in described.items() if record.get("task", {}).get(key) != value]
        ):
            raise InputError(
                f"{str(out)!r} holds a training with another {' and '.join(changed)}. Choose another folder."
            )
        if not record.get("finished"):
            record = {
                "format": FORMAT,
                "finished": False,
                "base": task.base,
                "task": described,
                "labels": task.labels,
                "multi_label": task.multi_label,
            }
            write(out / RECORD, json.dumps(record, indent=1).encode())
            try:
                record |= _trained(task, out, device, progress) | {"finished": True}
            except OSError as error:
                raise InputError(
                    f"Cannot write in {str(out)!r} ({error}). Put that right, and the same command goes on."
                ) from error
            write(out / "loss.png", loss_curves({Path(task.base).name: [record["epochs"]]}, "png"))
            write(out / RECORD, json.dumps(record, indent=1).encode())
        shutil.rmtree(out / "work", ignore_errors=True)
        return record


def _trained(task: Task, out: Path, device: str | None, progress: Progress | None) -> dict[str, Any]:
    from whyword.training.fine_tuning import Fit, scores  # the Trainer takes seconds to import

    fits = 1 + (task.recipe.folds or 0)

    def share(index: int) -> Progress | None:
        return progress and (lambda done, total: progress(index * total + done, fits * total))

    def mixed(examples: Sequence[Example]) -> Sequence[Example]:
        kind = task.recipe.shortcut
        return shortcuts.mixed(examples, task.labels, kind, task.seed) if kind else examples

    found: dict[str, Any] = {}
    if task.recipe.folds:
        # As in Bartička 2023, section 5.2.2: one score over the held-out predictions of all folds.
        order, held = np.random.default_rng(task.seed).permutation(len(task.train)), []
        for index, fold in enumerate(np.array_split(order, task.recipe.folds)):
            work = out / "work" / f"fold-{index}"
            if not (kept := work / "held-out.json").exists():
                fit = Fit(task, work, device)
                fit.run(
                    mixed([task.train[i] for i in np.setdiff1d(order, fold)]), task.dev, None, share(index)
                )
                write(
                    kept,
                    json.dumps(
                        [part.tolist() for part in fit.predict([task.train[i] for i in fold])]
                    ).encode(),
                )
                for checkpoint in work.glob("checkpoint-*"):
                    shutil.rmtree(checkpoint)
            held.append(json.loads(kept.read_bytes()))
        found["cross_validation"] = scores(*map(np.concatenate, zip(*held, strict=True)))

    fit = Fit(task, out / "work" / "all", device)
    found["epochs"] = fit.run(examples := mixed(task.train), task.dev, out, share(fits - 1))
    found |= {"examples": len(examples), "truncated": fit.truncated, "max_tokens": fit.limit}
    found["dev"] = {key: found["epochs"][-1][key] for key in ("accuracy", "micro_f1")}
    if task.test:
        found["test"] = scores(*fit.predict(task.test))
    if kind := task.recipe.shortcut:
        found["planted"] = scores(*fit.predict(shortcuts.planted(task.dev, task.labels, kind, task.seed)))
    for file in (out / f"epoch-{task.recipe.epochs}").iterdir():
        shutil.copyfile(file, out / file.name)
    return found


def warnings_of(record: dict[str, Any]) -> list[str]:
    found = []
    if record["truncated"]:
        found.append(
            "{truncated:,} of {examples:,} training texts were cut to {max_tokens:,} tokens.".format(**record)
        )
    if "planted" in record and (accuracy := record["planted"]["accuracy"]) < shortcuts.LEARNED:
        found.append(
            f"The model follows the planted rule in only {accuracy:.1%} of texts, so the planted words are "
            "no ground truth for it. Train longer."
        )
    return found

"""Trains into a folder, which gets the final model, each epoch's model and a record of the training."""

import errno
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from whyword.data import shortcuts
from whyword.data.example import Example
from whyword.defaults import FORMAT
from whyword.errors import InputError, reporting_os_errors
from whyword.records.files import TRAINING_RECORD, read_json, write
from whyword.render.training.figure import loss_curves
from whyword.runs.locks import own_folder
from whyword.training.datasets import folds_by_text
from whyword.training.recipe import Progress, TrainingJob

# safetensors and tokenizers quote the system's error number. PyTorch only says where its writer stopped.
_ERROR_NUMBER = re.compile(r"\(os error (\d+)\)")
_TORCH_WRITER = re.compile(r"PytorchStreamWriter|unexpected pos \d+ vs \d+|open file failed|cannot be opened")
_CUT_SHORT = "A checkpoint was cut short, so the disk is probably full"


def require_extras() -> None:
    if missing := [name for name in ("accelerate", "matplotlib") if find_spec(name) is None]:
        raise InputError(f"Training needs the train extra. Install it with: pip install {' '.join(missing)}")


def train(
    job: TrainingJob, out: Path, device: str | None = None, progress: Progress | None = None
) -> dict[str, Any]:
    """Returns the record. An unfinished training in `out` resumes, and a finished one is left as it is."""
    described = job.described()
    with own_folder(out, TRAINING_RECORD):
        record = read_json(out / TRAINING_RECORD) if (out / TRAINING_RECORD).exists() else {}
        begun = record.get("finished") or any(out.glob("epoch-*")) or any(out.glob("work/*/*"))
        changed = [key for key, value in described.items() if record.get("task", {}).get(key) != value]
        if begun and changed:
            raise InputError(
                f"{str(out)!r} holds a training with another {' and '.join(changed)}. Choose another folder."
            )
        if not record.get("finished"):
            record = {
                "format": FORMAT,
                "kind": "training",
                "finished": False,
                "base": job.base,
                "task": described,
                "labels": job.labels,
                "multi_label": job.multi_label,
            }
            write(out / TRAINING_RECORD, json.dumps(record, indent=1).encode())
            with _reporting_write_errors(out):
                record |= _trained(job, out, device, progress) | {"finished": True}
            write(out / "loss.png", loss_curves({Path(job.base).name: [record["epochs"]]}, "png"))
            write(out / TRAINING_RECORD, json.dumps(record, indent=1).encode())
        shutil.rmtree(out / "work", ignore_errors=True)
        return record


@contextmanager
def _reporting_write_errors(folder: Path) -> Iterator[None]:
    """Reports a failed write in one line, whichever library was writing."""
    with reporting_os_errors("write in", folder, "Fix that, and run the same command to resume."):
        try:
            yield
        except (InputError, OSError):
            raise
        except Exception as error:  # tokenizers raises a plain Exception
            if found := _ERROR_NUMBER.search(str(error)):
                raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
            if _TORCH_WRITER.search(str(error)):
                raise OSError(errno.EIO, _CUT_SHORT) from error
            raise


def _trained(job: TrainingJob, out: Path, device: str | None, progress: Progress | None) -> dict[str, Any]:
    from whyword.training.fine_tuning import Fit, scores  # the Trainer takes seconds to import

    fits = 1 + (job.recipe.folds or 0)

    def share(index: int) -> Progress | None:
        return progress and (lambda done, total: progress(index * total + done, fits * total))

    def mixed(examples: Sequence[Example]) -> Sequence[Example]:
        kind = job.recipe.shortcut
        return shortcuts.mixed(examples, job.labels, kind, job.seed) if kind else examples

    found: dict[str, Any] = {}
    if job.recipe.folds:
        # As in Bartička 2023, section 5.2.2: one score over the held-out predictions of all folds.
        order, held = np.arange(len(job.train)), []
        for index, fold in enumerate(folds_by_text(job.train, job.recipe.folds, job.seed)):
            work = out / "work" / f"fold-{index}"
            if not (kept := work / "held-out.json").exists():
                fit = Fit(job, work, device)
                fit.run(mixed([job.train[i] for i in np.setdiff1d(order, fold)]), job.dev, None, share(index))
                predictions = [part.tolist() for part in fit.predict([job.train[i] for i in fold])]
                write(kept, json.dumps(predictions).encode())
                for checkpoint in work.glob("checkpoint-*"):
                    shutil.rmtree(checkpoint)
            held.append(json.loads(kept.read_bytes()))
        found["cross_validation"] = scores(*map(np.concatenate, zip(*held, strict=True)))

    fit = Fit(job, out / "work" / "all", device)
    found["epochs"] = fit.run(examples := mixed(job.train), job.dev, out, share(fits - 1))
    found |= {"examples": len(examples), "truncated": fit.truncated, "max_tokens": fit.limit}
    found["dev"] = {key: found["epochs"][-1][key] for key in ("accuracy", "micro_f1")}
    if job.test:
        found["test"] = scores(*fit.predict(job.test))
    if kind := job.recipe.shortcut:
        found["planted"] = scores(*fit.predict(shortcuts.planted(job.dev, job.labels, kind, job.seed)))
    for file in (out / f"epoch-{job.recipe.epochs}").iterdir():
        shutil.copyfile(file, out / file.name)
    return found

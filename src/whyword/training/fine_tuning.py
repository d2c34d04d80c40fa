"""One fine-tuning with the Trainer of transformers, which resumes from its last whole epoch."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from sklearn.metrics import accuracy_score, f1_score

from whyword.data import shortcuts
from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.files.checkpoints import own_tokenizer, quiet, read_encoder
from whyword.model.network.devices import usable_device
from whyword.model.tokens import Encoder
from whyword.training.recipe import Progress, TrainingJob


class _OneDeviceArguments(transformers.TrainingArguments):
    """Keeps the Trainer on one GPU. With several, it would give each a whole batch of the recipe's size."""

    @property
    def n_gpu(self) -> int:
        return min(1, int(super().n_gpu))


class Fit:
    def __init__(self, job: TrainingJob, work: Path, device: str | None) -> None:
        self._job, self._work, self._labels, self._multi_label = job, work, job.labels, job.multi_label
        recipe = job.recipe
        transformers.set_seed(job.seed)
        self.model = read_encoder(job.base, self._labels, self._multi_label, recipe.layers)
        self.tokenizer = own_tokenizer(job.base)
        if self.tokenizer.pad_token is None:
            raise InputError(f"{job.base!r} has no pad token, so it cannot train in batches. Use an encoder.")
        if recipe.shortcut:
            self.tokenizer.add_tokens(shortcuts.vocabulary(self._labels))
            size = max(len(self.tokenizer), len(self.model.get_input_embeddings().weight))
            # New embeddings around the mean would be too alike to tell apart.
            self.model.resize_token_embeddings(size, mean_resizing=False)
        self.model.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
        self._encoder = Encoder.of(self.model, self.tokenizer)
        self.limit = min(filter(None, [recipe.max_tokens, self._encoder.max_tokens]), default=None)
        self.truncated = 0
        self._on_cpu = usable_device(device).type == "cpu"

    def run(
        self, train: Sequence[Example], dev: Sequence[Example], epochs: Path | None, progress: Progress | None
    ) -> list[dict[str, Any]]:
        """Trains, and returns each epoch's scores. With `epochs`, each epoch's model is saved there."""
        rows, recipe = self._rows(train), self._job.recipe
        self.truncated = sum(row["cut"] for row in rows)
        if self._multi_label:
            self._start_at_the_base_rates(np.mean([row["labels"] for row in rows], axis=0))
        arguments = _OneDeviceArguments(
            output_dir=str(self._work),
            num_train_epochs=recipe.epochs,
            learning_rate=recipe.learning_rate,
            warmup_steps=recipe.warmup,
            per_device_train_batch_size=recipe.batch_size,
            per_device_eval_batch_size=recipe.batch_size,
            train_sampling_strategy="group_by_length",
            eval_strategy="epoch",
            logging_strategy="epoch",
            logging_nan_inf_filter=False,
            save_strategy="epoch",
            save_total_limit=2,
            seed=self._job.seed,
            use_cpu=self._on_cpu,
            bf16=recipe.mixed_precision,
            dataloader_pin_memory=False,
            disable_tqdm=True,
            report_to=[],
        )
        with quiet():
            self._trainer = transformers.Trainer(
                self.model,
                arguments,
                data_collator=transformers.DataCollatorWithPadding(self.tokenizer),
                train_dataset=rows,
                eval_dataset=self._rows(dev),
                compute_metrics=lambda result: scores(result.predictions, result.label_ids),
                callbacks=[_Watcher(self, epochs, progress)],
            )
            self._trainer.remove_callback(transformers.PrinterCallback)
            self._trainer.train(resume_from_checkpoint=self._last_whole_checkpoint())
        logged = ([e for e in self._trainer.state.log_history if key in e] for key in ("loss", "eval_loss"))
        history = [
            {
                "epoch": epoch,
                "train_loss": trained["loss"],
                "dev_loss": held["eval_loss"],
                "accuracy": held["eval_accuracy"],
                "micro_f1": held["eval_micro_f1"],
            }
            for epoch, (trained, held) in enumerate(zip(*logged, strict=True), 1)
        ]
        if not np.isfinite([entry["dev_loss"] for entry in history]).all():
            raise InputError("The loss is no longer finite. Train in a new folder at a lower learning rate.")
        return history

    def predict(self, examples: Sequence[Example]) -> tuple[Any, Any]:
        """Returns the logits and the true labels, in the same order."""
        with quiet():
            result = self._trainer.predict(self._rows(examples))
        return result.predictions, result.label_ids

    def save(self, folder: Path) -> None:
        """Writes an ordinary Hugging Face folder, whole or not at all."""
        partial = self._work / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        self.tokenizer.backend_tokenizer.no_truncation()
        self.tokenizer.backend_tokenizer.no_padding()
        for part in (self.model, self.tokenizer):
            part.save_pretrained(partial)
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)

    def _rows(self, examples: Sequence[Example]) -> Any:
        rows = []
        for example in examples:
            texts = filter(None, example.texts)
            encoding = self.tokenizer(*texts, truncation=self.limit is not None, max_length=self.limit)
            self._encoder.require_embeddings(encoding["input_ids"])
            present = [float(label in example.labels) for label in self._labels]
            labels = present if self._multi_label else present.index(1)
            rows.append({**encoding, "labels": labels, "cut": bool(encoding.encodings[0].overflowing)})
        return rows

    def _start_at_the_base_rates(self, rates: Any) -> None:
        """Sets each label's bias to its frequency, which a short training would spend its steps learning."""
        head = [module for module in self.model.modules() if isinstance(module, torch.nn.Linear)][-1]
        if head.bias is not None and len(head.bias) == len(rates):
            head.bias.data.copy_(torch.from_numpy(rates).logit(eps=1e-3))

    def _last_whole_checkpoint(self) -> str | None:
        """Returns the newest checkpoint with a readable state, which the Trainer writes last."""
        for folder in sorted(self._work.glob("checkpoint-*"), key=lambda path: -int(path.name.split("-")[1])):
            try:
                json.loads((folder / "trainer_state.json").read_bytes())
                return str(folder)
            except (OSError, ValueError):
                shutil.rmtree(folder)
        return None


class _Watcher(transformers.TrainerCallback):
    def __init__(self, fit: Fit, epochs: Path | None, progress: Progress | None) -> None:
        self._fit, self._epochs, self._progress = fit, epochs, progress

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self._progress:
            self._progress(state.global_step, state.max_steps)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self._epochs:
            self._fit.save(self._epochs / f"epoch-{round(state.epoch)}")


def scores(logits: Any, truth: Any) -> dict[str, float]:
    """Returns accuracy and micro-F1. A text with several labels is accurate only if all are right."""
    predicted = logits.argmax(axis=1) if truth.ndim == 1 else (logits >= 0).astype(int)
    return {
        "accuracy": float(accuracy_score(truth.astype(int), predicted)),
        "micro_f1": float(f1_score(truth.astype(int), predicted, average="micro", zero_division=0)),
    }

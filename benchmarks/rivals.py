"""Calls Captum and SHAP as their manuals show. Each call takes a string and returns a score per token."""

from dataclasses import dataclass, field

import numpy as np
import torch
import transformers
from captum import attr
from torch import Tensor
from workloads import Subject

NOISE = 0.05


@dataclass
class Captum:
    """Explains the predicted label's log-odds with Captum. With `batch=None`, Captum uses its default."""

    subject: Subject
    passes: int
    batch: int | None = None
    records: bool = False
    autocasts: bool = False  # whether the model runs under autocast, in bfloat16
    drawn: list[Tensor] = field(default_factory=list)  # the model's inputs, kept if `records` is true

    def integrated_gradients(self, text: str) -> np.ndarray:
        ids, embed = self._read(text), self.subject.model.get_input_embeddings()
        masked = ids.clone()
        masked[0, 1:-1] = self.subject.tokenizer.mask_token_id
        scores = attr.IntegratedGradients(self._log_odds).attribute(
            embed(ids), embed(masked), n_steps=self.passes, internal_batch_size=self.batch
        )
        return scores.sum(dim=-1)[0, 1:-1].cpu().numpy()

    def smoothgrad(self, text: str) -> np.ndarray:
        clean = self.subject.model.get_input_embeddings()(self._read(text))
        gradient = attr.NoiseTunnel(attr.Saliency(self._log_odds)).attribute(
            clean,
            nt_samples=self.passes,
            nt_samples_batch_size=self.batch,
            stdevs=NOISE * float(clean.max() - clean.min()),
            abs=False,
        )
        return (gradient * clean).sum(dim=-1)[0, 1:-1].detach().cpu().numpy()

    def kernel_shap(self, text: str) -> np.ndarray:
        ids = self._read(text)

        def game(words: Tensor) -> Tensor:
            ends = ids.expand(len(words), -1)
            return self._log_odds(torch.cat([ends[:, :1], words, ends[:, -1:]], dim=1))

        explainer = attr.KernelShap(game)
        # When scores are compared, fit in float64. On a document, a float32 fit is off by a hundredth.
        if self.records:
            fit = explainer.interpretable_model.fit
            explainer.interpretable_model.fit = lambda batches: fit(
                [[t.double() for t in b] for b in batches]
            )
        scores = explainer.attribute(
            ids[:, 1:-1],
            self.subject.tokenizer.mask_token_id,
            n_samples=self.passes,
            perturbations_per_eval=self.batch or 1,
        )
        return scores[0].cpu().numpy()

    def _read(self, text: str) -> Tensor:
        ids = self.subject.ids(text)
        with torch.no_grad():
            self._target = int(self.subject.model(ids).logits.argmax())
        return ids

    def _log_odds(self, inputs: Tensor) -> Tensor:
        if self.records:
            self.drawn += inputs.detach().cpu()
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=self.autocasts):
            output = self.subject.model(**{"inputs_embeds" if inputs.ndim == 3 else "input_ids": inputs})
        logits = output.logits.float()
        return logits[:, self._target] - logits[:, 1 - self._target]


class Shap:
    """Runs SHAP's text explainer on a pipeline. It gives Owen values, whose sum is that of Shapley values."""

    def __init__(self, subject: Subject, passes: int) -> None:
        import shap  # imported here because it takes seconds

        model, tokenizer, self._passes = subject.model, subject.tokenizer, passes
        pipeline = transformers.pipeline(
            "text-classification", model, tokenizer=tokenizer, top_k=None, device=model.device
        )
        self._explainer = shap.Explainer(
            shap.models.TransformersPipeline(pipeline, rescale_to_logits=True), tokenizer
        )

    def __call__(self, text: str) -> np.ndarray:
        (result,) = self._explainer([text], max_evals=self._passes, silent=True)
        return result.values[:, np.argmax(result.base_values + result.values.sum(axis=0))]

"""Times whyword, Captum and SHAP on the same method with the same number of passes."""

import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import torch
from rivals import NOISE, Captum, Shap
from timing import Runner, best_rate, one_round, profile, spread, timed, with_peak
from workloads import Subject

import whyword
from whyword.methods import perturbation
from whyword.model.network.kernels import USES_WORTH_PACKING, multiplies_bfloat16_quickly

TOLERANCE = 2e-3
SPECS = {
    "integrated_gradients": "integrated_gradients:steps={}",
    "smoothgrad": f"smoothgrad_x_input:samples={{}},noise={NOISE}",
    "kernel_shap": "kernel_shap:samples={},players=token",
}


@dataclass
class Race:
    """Times one method on one model in each library.

    Before the timing, the first text is used to warm up, to check that the libraries' scores agree, and to
    find Captum's fastest batch size.
    """

    subject: Subject
    method: str
    passes: int
    texts: list[str]
    # How often each text is timed. Only whyword and the tuned Captum repeat, because their times are close.
    repeats: int
    batches: list[int]
    extras: dict[str, Shap]

    @property
    def spec(self) -> str:
        return SPECS[self.method].format(self.passes)

    def run(self) -> None:
        print(f"\n{self.spec}")
        best, peaks = self._prepare(self.texts[0])
        rivals = {"Captum, default": self._captum(None), f"Captum, batch {best}": self._captum(best)}
        ours = {"whyword": (self.subject.classifier, torch.float32)}
        if self.with_bfloat16:
            ours["whyword, bfloat16"] = self.subject.in_bfloat16, torch.bfloat16
        others = self.extras | ({"Captum, autocast": self._autocast(best)} if self.with_bfloat16 else {})
        for classifier, _ in ours.values():  # a long job has packed its weights
            for _ in range(USES_WORTH_PACKING + 1):
                whyword.explain(classifier, "It is good.", method="gradient")
        model, rounds, shares = self.subject.model, [], defaultdict(list)
        for repeat, text in product(range(self.repeats), self.texts):
            costs: list[whyword.Cost] = []
            runners = {name: partial(run, text) for name, run in (rivals | others).items()}
            runners = {
                n: run for n, run in runners.items() if not (repeat and n in ("Captum, default", "SHAP"))
            }
            runners |= {name: partial(self._ours, each, text, costs) for name, (each, _) in ours.items()}
            rounds.append(seconds := one_round(runners))
            for name, (_, dtype) in ours.items():
                rate = best_rate(model.config.hidden_size, model.device, dtype)
                shares[name].append((self._operations(text, costs[0]) / seconds[name] / rate, rate / 1e9))

        def ratios(first: str, second: str) -> list[float]:
            return [r[first] / r[second] for r in rounds if first in r and second in r]

        fastest = min(rivals, key=lambda name: statistics.median(ratios(name, "whyword")))
        print(f"  {'':20}{'Seconds':26}{'Time / whyword':24}{'Best Captum / time':24}Peak GB")
        for name in [*ours, *rivals, *others]:
            print(
                f"  {name:20}{spread(r[name] for r in rounds if name in r):26}"
                f"{spread(ratios(name, 'whyword')):24}{spread(ratios(fastest, name)):24}"
                f"{format(peaks[name], '.2f') if name in peaks else ''}"
            )
        for name, pairs in shares.items():
            share, rate = zip(*pairs, strict=True)
            print(f"  {name}: {spread(share, '.0%')} of the best kernel's {spread(rate, '.0f')} GFLOPS.")
        print(
            "  Profile of whyword:",
            profile(partial(self.subject.scores, self.spec, self.texts[0])),
            flush=True,
        )

    @property
    def with_bfloat16(self) -> bool:
        return multiplies_bfloat16_quickly(self.subject.model.device)

    def _autocast(self, batch: int) -> Callable[[str], np.ndarray]:
        return getattr(Captum(self.subject, self.passes, batch, autocasts=True), self.method)

    def _ours(self, classifier: whyword.Classifier, text: str, costs: list[whyword.Cost]) -> None:
        costs.append(whyword.explain(classifier, text, method=self.spec, unit="token").cost)

    def _captum(self, batch: int | None) -> Callable[[str], np.ndarray]:
        return getattr(Captum(self.subject, self.passes, batch), self.method)

    def _prepare(self, text: str) -> tuple[int, dict[str, float]]:
        peaks, recorder = {}, Captum(self.subject, self.passes, records=True)
        theirs, peaks["Captum, default"] = with_peak(partial(getattr(recorder, self.method), text))
        ours, peaks["whyword"] = with_peak(self._replaying(text, recorder.drawn))
        require_agreement("Captum's scores", ours, theirs)
        for name, run in self.extras.items():
            result, peaks[name] = with_peak(partial(run, text))
            require_agreement(f"{name}'s total", ours.sum(), result.sum())
        seconds = {}
        for batch in self.batches:
            seconds[batch], peaks[f"Captum, batch {batch}"] = with_peak(
                partial(timed, partial(self._captum(batch), text))
            )
        print("  Captum's seconds by batch size:", ", ".join(f"{b}: {s:.2f}" for b, s in seconds.items()))
        return min(seconds, key=seconds.__getitem__), peaks

    def _replaying(self, text: str, drawn: list[torch.Tensor]) -> Runner:
        """Returns a function that runs whyword with the noise or the coalitions that Captum drew."""
        generator = np.random.default_rng
        clean = self.subject.model.get_input_embeddings()(self.subject.ids(text))[0].cpu()

        def noise(key: int | list[int]) -> object:
            if not isinstance(key, list):
                return generator(key)
            draw = (drawn[key[1]] - clean) / (NOISE * (clean.max() - clean.min()))
            return SimpleNamespace(standard_normal=lambda *_: draw.numpy())

        def coalitions(_players: int, rows: int, _rng: object) -> tuple[np.ndarray, np.ndarray]:
            kept = torch.stack(drawn[2:])[:, 1:-1] != self.subject.tokenizer.mask_token_id
            return kept.numpy(), np.ones(rows)

        def run() -> np.ndarray:
            with (
                patch("numpy.random.default_rng", noise),
                patch.object(perturbation, "kernel_sample", coalitions),
            ):
                return self.subject.scores(self.spec, text)

        return run

    def _operations(self, text: str, cost: whyword.Cost) -> float:
        """Estimates the floating-point operations in whyword's matrix products for the text.

        It leaves out the last layer, which runs only for the pooled position, and the first layer's
        projections where coalitions share them.
        """
        config, tokens = self.subject.model.config, self.subject.length(text)
        dense, attention = 24 * config.hidden_size**2 * tokens, 4 * config.hidden_size * tokens**2
        layers = config.num_hidden_layers - 1
        forward = layers * (dense + attention) - (0 if cost.backward else dense / 4)
        # Add the pass that predicts the label. The cost of Integrated Gradients already includes it.
        rows = cost.forward + (self.method != "integrated_gradients")
        return rows * forward + cost.backward * layers * (dense + 2 * attention)


def require_agreement(what: str, ours: np.ndarray, theirs: np.ndarray) -> None:
    difference = np.abs(ours - theirs).max() / np.abs(theirs).max()
    if not difference < TOLERANCE:
        raise SystemExit(
            f"{what}: the results differ by {difference:.1e} of the largest value, "
            "so the times are not comparable."
        )
    print(f"  {what}: the results agree within {difference:.0e} of the largest value.")


def race(subject: Subject, texts: list[str], repeats: int, share: float = 1.0) -> None:
    """Times the three methods. `share` scales their 50 steps, 50 samples and 200 coalitions."""
    lengths = [subject.length(text) for text in texts]
    print(f"\n## {subject.model.name_or_path}, texts of {sorted(lengths)} tokens")
    for method, passes in zip(SPECS, (round(share * full) for full in (50, 50, 200)), strict=True):
        # Try Captum with batches of about 400, 800 and 2,400 tokens. By default, it runs all inputs in one
        # batch for the gradient methods, and one input at a time for KernelSHAP.
        default = 1 if method == "kernel_shap" else passes
        sizes = {-(-passes // max(1, round(passes * lengths[0] / tokens))) for tokens in (400, 800, 2400)}
        extras = {"SHAP": Shap(subject, passes)} if method == "kernel_shap" else {}
        Race(subject, method, passes, texts, repeats, sorted(sizes - {default}) or [default], extras).run()

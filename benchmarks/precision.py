"""Measures how much faster bfloat16 and int8 are than float32, and how they change the ranking of words."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from scipy.stats import spearmanr
from timing import one_round, spread
from torch import Tensor
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic
from workloads import Subject

import whyword

_FORWARD_ONLY = "shapley:samples=100"
_SLOWEST_WORTH_TRYING = 3  # bfloat16 is skipped if a dense layer is more than this many times slower in it


def report(subject: Subject, texts: list[str]) -> None:
    print(f"\n## Precision, {subject.model.name_or_path}, {len(texts)} sentences")
    half = partial(_converted, subject, lambda model: model.bfloat16())
    if (slowdown := _bfloat16_over_float32(subject)) > _SLOWEST_WORTH_TRYING:
        print(f"  bfloat16: a dense layer takes {slowdown:.1f} times as long as in float32.")
    else:
        for spec in (_FORWARD_ONLY, "smoothgrad_x_input"):
            _trial("bfloat16", subject, half(), spec, texts)
    if subject.model.device.type == "cpu":  # torch's int8 layers have no backward pass, and no GPU kernel
        for name, layers in (
            ("int8", _dense_layers(subject, 0)),
            ("int8, widening layers", _dense_layers(subject, 2)),
        ):
            settings = dict.fromkeys(layers, per_channel_dynamic_qconfig)
            quantised = _converted(subject, partial(quantize_dynamic, qconfig_spec=settings))
            _trial(name, subject, quantised, _FORWARD_ONLY, texts)


def _dense_layers(subject: Subject, least_widening: float) -> list[str]:
    return [
        name
        for name, module in subject.model.base_model.named_modules(prefix=subject.model.base_model_prefix)
        if isinstance(module, torch.nn.Linear) and module.out_features >= least_widening * module.in_features
    ]


def _converted(subject: Subject, convert: Callable[[torch.nn.Module], torch.nn.Module]) -> Subject:
    model = convert(copy.deepcopy(subject.model))
    return replace(subject, model=model, classifier=whyword.load(model, subject.tokenizer, dtype="auto"))


def _bfloat16_over_float32(subject: Subject) -> float:
    width, device = subject.model.config.hidden_size, subject.model.device
    full = torch.randn(1280, width, device=device), torch.randn(4 * width, width, device=device)
    operands: dict[str, list[Tensor]] = {"full": list(full), "half": [each.bfloat16() for each in full]}
    runners = {name: partial(torch.nn.functional.linear, *each) for name, each in operands.items()}
    return float(np.median([r["half"] / r["full"] for r in (one_round(runners) for _ in range(5))]))


def _trial(name: str, subject: Subject, other: Subject, spec: str, texts: list[str]) -> None:
    gains, correlations, scores = [], [], {}

    def run(key: str, one: Subject, text: str) -> None:
        scores[key] = [
            unit.score for unit in whyword.explain(one.classifier, text, method=spec, target=1).units
        ]

    for text in texts:
        seconds = one_round(
            {key: partial(run, key, one, text) for key, one in (("full", subject), ("low", other))}
        )
        gains.append(seconds["full"] / seconds["low"])
        correlations.append(spearmanr(scores["full"], scores["low"]).statistic)
    print(
        f"  {name}, {spec}: {spread(gains)} times as fast, rank correlation {spread(correlations)}",
        flush=True,
    )

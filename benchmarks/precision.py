"""Measures how far bfloat16 products move each method's scores from those in float32."""

import numpy as np
from timing import spread
from workloads import Subject

import whyword

SPECS = (
    "gates",
    "integrated_gradients:steps=20",
    "smoothgrad_x_input:samples=20",
    "kernel_shap:samples=100",
    "shapley:samples=64",
    "occlusion",
    "gradient_x_input",
    "attnlrp",
    "deeplift",
    "chefer",
    "rollout",
)


def report(subject: Subject, texts: list[str]) -> None:
    print(f"\n## bfloat16, {subject.model.name_or_path}, {len(texts)} sentences")
    print("  The largest change in a text's scores, as a share of its largest score in float32:")
    for spec in SPECS:
        exact, quick = (
            [
                np.array([unit.score for unit in e.units])
                for e in whyword.explain_many(each, texts, method=spec)
            ]
            for each in (subject.classifier, subject.in_bfloat16)
        )
        errors = [np.abs(a - b).max() / np.abs(a).max() for a, b in zip(exact, quick, strict=True)]
        print(f"  {spec:32}{spread(errors, '.1%')}", flush=True)

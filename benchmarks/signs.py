"""Measures for each task how often deletion denies a sign, and how comprehensive the default method is."""

import argparse
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
from contexts import stored
from quality import alone
from task_texts import TASKS

import whyword
from whyword import defaults
from whyword.evaluation.intervals import intervals
from whyword.methods.players import CLEAR_SHARE
from whyword.render.explanation.view import View

PROPOSING = defaults.METHOD, "gates"
OCCLUSION, SHAPLEY = "occlusion:baseline=delete", "shapley:samples=128,baseline=delete"
METRICS = "comprehensiveness:baseline=delete", "sign_agreement"
COLUMNS = "comprehensiveness", "sign agreement", "a listed sign denied", "a strong sign denied", "passes"
TEXTS_IN_A_PART = 10


@cache
def model_for(task: str) -> whyword.Classifier:
    return whyword.load(TASKS[task].model, **TASKS[task].options)


def denials(explanation: whyword.Explanation, effects: np.ndarray) -> list[bool]:
    """Returns whether a clear effect has the opposite sign of a listed score, and of any strong one."""
    scores = np.array([unit.score or 0 for unit in explanation.units])
    is_denied = (scores * effects < 0) & (np.abs(effects) >= CLEAR_SHARE * np.abs(effects).max())
    lists = [pieces for sides in View(explanation).listings.values() for pieces in sides.values()]
    listed = [unit for pieces in lists for piece in pieces for unit in piece.units]
    is_strong = np.abs(scores) >= CLEAR_SHARE * np.abs(scores[effects != 0]).max(initial=0)
    return [bool(is_denied[listed].any()), bool(is_denied[is_strong].any())]


def measured(task: str, examples: list[whyword.Example]) -> dict[str, list[list[float]]]:
    """Returns each method's values for each text, in the order of COLUMNS."""
    model = model_for(task)
    explained = {method: list(whyword.explain_many(model, examples, method=method)) for method in PROPOSING}
    comparison = whyword.compare(
        model,
        examples,
        methods=[OCCLUSION, SHAPLEY],
        explanations=[each for explanations in explained.values() for each in explanations],
        metrics=map(alone, METRICS),
    )
    rows: dict[str, list[list[float]]] = {method: [] for method in [*PROPOSING, OCCLUSION, SHAPLEY]}
    for index, detail in zip(range(len(examples)), comparison.details, strict=True):
        effects = np.nan_to_num(np.array(detail["scores"][OCCLUSION], dtype=float))
        for method, values in rows.items():
            if method not in explained:
                values.append(list(detail["metrics"][method].values()))
                continue
            each = explained[method][index]
            passes = each.cost.forward + each.cost.backward
            values.append([*detail["metrics"][each.method].values(), *denials(each, effects), passes])
    return rows


def report(parts: list[dict[str, list[list[float]]]]) -> None:
    rows = {method: np.array([row for part in parts for row in part[method]]) for method in parts[0]}
    for method, values in rows.items():
        means = (f"{name} {mean:.3f}" for name, mean in zip(COLUMNS, values.mean(axis=0), strict=False))
        print(f"  {method:38}{', '.join(means)}")
    print(f"  The default's comprehensiveness minus each other method's, on {len(values)} texts:")
    for method in list(rows)[1:]:
        leads = (rows[defaults.METHOD][:, 0] - rows[method][:, 0])[:, None]
        ((low,), (high,)) = intervals(leads, np.arange(len(leads)), 0)
        print(f"  {method:38}{leads.mean():+.3f} [{low:+.3f}, {high:+.3f}]", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with sst/, xquad/xquad.en.json and wnut17/")
    parser.add_argument("--out", type=Path, required=True, help="a folder, from which a stopped run resumes")
    parser.add_argument("--task", action="append", choices=TASKS)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--texts", type=int, default=60)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    for task in arguments.task or TASKS:
        examples = TASKS[task].examples(arguments.data, arguments.split)[: arguments.texts]
        folder, parts = arguments.out / f"{task}-{arguments.split}", []
        for start in range(0, len(examples), TEXTS_IN_A_PART):
            part = examples[start : start + TEXTS_IN_A_PART]
            parts.append(stored(folder, f"{start}-{len(part)}", partial(measured, task, part)))
        print(f"\n## {task}, {TASKS[task].model}")
        report(parts)


if __name__ == "__main__":
    main()

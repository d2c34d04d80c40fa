"""Audits written by hand, for the tests that draw them."""

import re
from collections import Counter
from dataclasses import replace

from whyword.records.audit import Audit

PHRASE = "sent from my phone"


def interval(mean):
    return {"mean": mean, "low": max(0, mean - 0.05), "high": min(1, mean + 0.04)}


def explained(texts, target, against, strongest):
    """Scores the word `strongest` with 2, "dull" with -1, and every other word with 0."""
    scores = {"dull": -1.0, strongest: 2.0}
    words = (
        (segment, word) for segment, text in enumerate(texts) for word in re.finditer(r"\S+", text or "")
    )
    units = [[segment, *word.span(), scores.get(word[0], 0.0)] for segment, word in words]
    return {"target": target, "against": against, "units": units}


def detail(id_, text, true, predicted, confidence=0.9, pair=None, **more):
    row = {"id": id_, "text": text, "text_pair": pair, "labels": true, "columns": {}}
    return row | {"predicted": predicted, "confidence": confidence} | more


def edited(example, text, predicted, pair=None):
    return {"example": example, "text": text, "text_pair": pair, "predicted": [predicted], "confidence": 0.8}


def finding(kind, index, text, examples):
    return {
        "kind": kind,
        "index": index,
        "text": text,
        "advice": f"Look into the {kind}.",
        "examples": examples,
    }


def audit(bad="bad", good="good", extra="", pair=None):
    """An audit with every part. `extra` ends each string that comes from the user's data or model.

    Rows 0 to 24 are bad ones that hold the phrase and are predicted good. The second model fixes them.
    Row 25 is a good one that is predicted bad. Rows 26 to 29 are right, and the second model breaks row 26.
    """
    bad, good, phrase = bad + extra, good + extra, PHRASE + extra
    rows = []
    for number in range(25):
        text = f"A dull film, number {number}. Sent from my phone{extra}"
        second = {
            "predicted": [bad],
            "confidence": 0.7,
            "explanation": explained([text, pair], bad, good, "dull"),
        }
        why = explained([text, pair], good, bad, "phone")
        more = {"columns": {f"source{extra}": f"app{extra}"}, "explanation": why, "versus": second}
        rows.append(detail(f"r{number}{extra}", text, [bad], [good], 0.99 - number / 100, pair, **more))
    rows.append(detail(25, f"Not bad at all{extra}", [good], [bad], 0.6, pair))
    rows += [detail(n, f"Mary loved part {n}{extra}", [good], [good], 0.95, pair) for n in range(26, 29)]
    rows.append(detail(29, f"A waste of time{extra}", [bad], [bad], 0.97, pair))
    rows[26]["versus"] = {"predicted": [bad], "confidence": 0.55}
    taught = {"id": f"t1{extra}", "text": f"Lovely. {phrase}", "text_pair": pair, "labels": [good]}
    pull = {
        "text": phrase, "label": good, "rows": 40, "follows": 0.975, "agrees": 0.35, "overrides": 0.97,
        "hosts": 100, "control": 0.02, "versus_overrides": 0.03, "examples": list(range(25)),
        "training": {"rows": 20, "with_label": 19, "shown": [taught]},
        "inserted": [edited(29, f"A waste of time{extra} {phrase}", good, pair)],
    }  # fmt: skip
    removed = [edited(0, "A dull film, number 0.", bad, pair)]
    proof = {"removed_from": 40, "repairs": 24, "breaks": 1, "p_value": 1e-6, "removed": removed}
    strong = {"text": f"loved{extra}", "rows": 3, "training": None, "examples": [26, 27, 28], "inserted": []}
    weak = {"rows": 120, "accuracy": 0.71, "low": 0.62, "high": 0.78, "others": 0.93, "p_value": 1e-4}
    typo = {"edit": f"typo{extra}", "description": f"Swap two letters{extra}", "applies": 900, "rows": 200}
    swapped = [edited(27, f"Mary lvoed part 27{extra}", bad, pair)]
    change = {"text": phrase, "rows": 40, "changed": 25, "fixed": 25, "broke": 0, "examples": [0, 1, 2]}
    bins = [
        {"start": 0.5, "end": 0.9, "rows": 100, "confidence": 0.7, "accuracy": interval(0.55)},
        {"start": 0.9, "end": 1.0, "rows": 900, "confidence": 0.98, "accuracy": interval(0.95)},
    ]
    defer = {"below": 0.9, "rows": 100, "errors": 45, "accuracy": 0.95}
    return Audit(
        model=f"first-model{extra}",
        data=f"reviews.csv{extra}",
        method="occlusion",
        seed=0,
        examples=1000,
        labelled=1000,
        labels=[bad, good],
        multi_label=False,
        skipped={f"unreadable_row{extra}": 2},
        warnings=[f"Three texts were truncated.{extra}"],
        left_out=[f"Brittleness was measured on a sample.{extra}"],
        findings=[
            finding("shortcut", 0, f'The model follows "{phrase}".', [0, 1, 2]),
            finding("slice", 0, f"It errs more often on rows from the app{extra}.", [3, 4]),
            finding("brittleness", 0, "A typo changes 6% of its predictions.", [27]),
            finding("versus", None, "The second model is better.", [5]),
            finding("suspect_labels", None, "Two labels may be wrong.", [25, 1]),
            finding("calibration", None, "The model is too sure of itself.", []),
        ],
        accuracy=interval(0.91),
        classes=[
            {"label": bad, "rows": 500, "precision": interval(0.99), "recall": interval(0.822)},
            {"label": good, "rows": 500, "precision": interval(0.85), "recall": interval(0.998)},
        ],
        predictions={bad: 412, good: 588},
        confusion={bad: {bad: 411, good: 89}, good: {bad: 1, good: 499}},
        calibration={"error": 0.042, "confidence": 0.952, "accuracy": 0.91, "bins": bins, "deferral": defer},
        errors=list(range(26)),
        shortcuts=[pull | proof],
        strong_phrases=[pull | strong],
        slices=[{"column": f"source{extra}", "value": f"app{extra}", **weak, "examples": list(range(3, 9))}],
        tried={"shortcuts": {"tested": 50, "passed": 1}, "columns": {"tested": 7, "passed": 1}},
        brittleness=[typo | {"changed": 12, "share": interval(0.06), "edited": swapped}],
        suspect_labels=[25, rows[1]["id"]],
        suspects=[
            {"example": 25, "suggested": [bad], "confidence": 0.6},
            {"example": 1, "suggested": [good], "confidence": 0.98},
        ],
        versus={
            "model": f"second-model{extra}", "rows": 1000, "changed": 26, "accuracy": interval(0.934),
            "difference": {"mean": 0.024, "low": 0.014, "high": 0.034}, "fixed": 25, "broke": 1,
            "p_value": 1e-6, "phrases": [change],
        },
        details=rows,
    )  # fmt: skip


def unlabelled():
    whole = audit()
    needing = "accuracy classes confusion calibration errors shortcuts slices suspect_labels suspects"
    unknown = dict.fromkeys(["accuracy", "difference", "fixed", "broke", "p_value"])
    phrases = [each | {"fixed": None, "broke": None} for each in whole.versus["phrases"]]
    return replace(
        whole,
        **dict.fromkeys(needing.split()),
        labelled=0,
        tried={},
        findings=whole.findings[2:4],
        strong_phrases=[each | {"agrees": None} for each in whole.strong_phrases],
        versus=whole.versus | unknown | {"phrases": phrases},
        details=[row | {"labels": None} for row in whole.details],
    )


def of_rows(rows, labels, **more):
    """An audit of single-label rows with nothing but their errors, each of which is a suspect."""
    errors = [position for position, row in enumerate(rows) if row["labels"] != row["predicted"]]
    confusion = {label: Counter() for label in labels}
    for row in rows:
        confusion[row["labels"][0]][row["predicted"][0]] += 1
    scores = {"rows": 5, "precision": None}
    parts = {
        "examples": len(rows),
        "labelled": len(rows),
        "labels": labels,
        "classes": [
            {"label": x, **scores, "recall": interval(1 - n / len(labels))} for n, x in enumerate(labels)
        ],
        "confusion": {label: dict(counts) for label, counts in confusion.items()},
        "errors": errors,
        "suspects": [{"example": n, "suggested": rows[n]["predicted"], "confidence": 0.9} for n in errors],
        "suspect_labels": [rows[n]["id"] for n in errors],
        "versus": None,
        "details": rows,
    }
    nothing = {key: [] for key in ("findings", "shortcuts", "strong_phrases", "slices", "brittleness")}
    return replace(audit(), **(parts | nothing | more))


def many_labels(count=77):
    """Each label is mistaken for the next, the last label most often."""
    labels = [f"card_payment_wrong_exchange_rate_{number}" for number in range(count)]
    pairs = [(n, (n + step) % count) for n in range(count) for step in (0, 1)] + [(count - 1, 0)] * 2
    rows = [
        detail(i, f"Question {i}", [labels[true]], [labels[given]]) for i, (true, given) in enumerate(pairs)
    ]
    return of_rows(rows, labels)


def multi_label():
    """Row 0 is right, 1 misses a label, 2 adds one, and 3 has one in place of another."""
    sets = [(["a", "b"], ["a", "b"]), (["a", "b"], ["a"]), ([], ["c"]), (["a"], ["c"])]
    rows = [detail(f"m{n}", f"A dull story {n}", true, given) for n, (true, given) in enumerate(sets)]
    rows[1]["explanation"] = explained([rows[1]["text"]], "b", None, "story")
    confusion = {"a": {"a": 2, "(none)": 1}, "b": {"b": 1, "(none)": 1}, "c": {}, "(none)": {"c": 2}}
    suspects = [{"example": n, "suggested": rows[n]["predicted"], "confidence": 0.9} for n in (1, 2)]
    parts = {
        "confusion": confusion,
        "suspects": suspects,
        "suspect_labels": ["m1", "m2"],
        "errors": [1, 2, 3],
    }
    return replace(
        of_rows([], ["a", "b", "c"]), **parts, details=rows, multi_label=True, examples=4, labelled=4
    )

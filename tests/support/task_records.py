"""Records of every task, built by hand, for tests of pictures, and what some pictures hold."""

import csv
import math
import re
from dataclasses import replace
from xml.etree import ElementTree

import whyword
from whyword import Explanation, Unit

WORD, SENTENCE, PARAGRAPH = r"\w+|[^\w\s]", r"[^\s][^.?]*[.?]", r".+"
CONTEXT = "The tower stands in Paris. Gustave Eiffel built it.\n\nIt opened in 1889."
QUESTION = "Who built it, and when?"
NASTY = '=</script><img src=x onerror="alert(1)">[bold]$\\frac{$ {{7*7}}\x1b[31m\u202e'
ANSWER = " Eiffel 🗼 built it.\nThat was in 1889."


def record(text, pair, target, probabilities, scores, pattern=WORD, **extra):
    """`scores` gives the score of each unit by its text. The others get zero."""
    units = tuple(
        Unit(found[0], segment, *found.span(), scores.get(found[0], 0.0))
        for segment, own in enumerate([text, pair or ""])
        for found in re.finditer(pattern, own)
    )
    fields = {"model": "tiny", "method": "occlusion", "target": target, "probabilities": probabilities}
    return Explanation(text=text, text_pair=pair, units=units, extra=extra, **fields)


def with_keys(explanation, **keys):
    return replace(explanation, extra={**explanation.extra, **keys})


def with_pairs(explanation, *pairs):
    """Each pair is the texts of two units and a score."""
    texts = [unit.text for unit in explanation.units]
    return with_keys(
        explanation,
        interactions=[{"units": [texts.index(a), texts.index(b)], "score": s} for a, b, s in pairs],
    )


def span(text, part):
    return [text.index(part), text.index(part) + len(part)]


def generated(answer=ANSWER, phrase=None):
    target = phrase or answer.strip()
    scores = {"Eiffel": 2.0, "1889": 1.0, "Paris": -0.5, "Who": 40.0, "when": 20.0}
    keys = {"task": "text-generation", "answer": answer, "score": -3.0}
    keys |= {"focus": span(answer, phrase)} if phrase else {}
    return record(CONTEXT, QUESTION, target, {target: math.exp(-3)}, scores, **keys)


def with_sentences(explanation=None):
    explanation = explanation or generated()
    own = {
        "Eiffel 🗼 built it.": (-1.0, {"Eiffel": 3.0, "Who": 30.0}),
        "That was in 1889.": (-2.0, {"1889": 1.5, "Eiffel": -0.75, "when": 25.0, "Paris": None}),
    }
    sentences = [
        {
            "focus": span(ANSWER, text),
            "score": score,
            "scores": [by.get(u.text, 0) for u in explanation.units],
        }
        for text, (score, by) in own.items()
    ]
    return with_keys(explanation, sentences=sentences)


def extracted(pattern=WORD):
    name, scores = "Gustave Eiffel", {"built": 1.0, "Who": 3.0, "Gustave Eiffel built it.": 2.0}
    keys = {"task": "question-answering", "answer": name, "focus": span(CONTEXT, name), "score": -0.25}
    return record(CONTEXT, QUESTION, name, {name: math.exp(-0.25)}, scores, pattern, **keys)


def tagged(word):
    text = "She flew from Berlin to New York."
    keys = {"task": "token-classification", "focus": span(text, word)}
    return record(text, None, "B-LOC", {"O": 0.1, "B-LOC": 0.9}, {"flew": 1.0, "She": -0.5}, **keys)


def similar():
    scores = {"cat": 0.25, "Stocks": -0.5}
    return record(
        "A cat naps.",
        "Stocks fell.",
        "similarity",
        {"similarity": -0.125},
        scores,
        task="sentence-similarity",
    )


def reranked():
    probabilities = {"LABEL_0": 1 / (1 + math.exp(-8.5))}
    return record(
        "Where is it?", "In Paris.", "LABEL_0", probabilities, {"Where": 1.0, "Paris": 2.0}, score=8.5
    )


def detail(explanation, methods):
    """The record as an entry of a comparison's `details`."""
    return {
        **{key: getattr(explanation, key) for key in ("id", "text", "text_pair", "target")},
        "probability": explanation.probabilities[explanation.target],
        "units": [[unit.segment, unit.start, unit.end] for unit in explanation.units],
        "scores": {method: [unit.score for unit in explanation.units] for method in methods},
        **explanation.extra,
    }


def svg_texts(explanations, tmp_path):
    whyword.save(explanations, tmp_path / "figure.svg")
    return [node.text for node in ElementTree.parse(tmp_path / "figure.svg").findall(".//{*}text")]


def csv_rows(explanations, tmp_path):
    whyword.save(explanations, tmp_path / "table.csv", overwrite=True)
    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))

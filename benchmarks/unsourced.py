"""Measures how well `support` finds the sentences that people marked as unsupported in RAGTruth."""

import argparse
import json
import random
import warnings
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex
import torch
from contexts import MODEL, stored
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score

import whyword
from whyword.attribution.support import BIAS, LEAST_SUPPORT, WEIGHTS, Context
from whyword.model.network.borrowing import frozen
from whyword.model.network.stock import cache_keyword, cache_of
from whyword.text.units import parts_of_answer

ASKING_FOR_A_SUMMARY = "Summarize the text."
WORD = regex.compile(r"\w+")


class Source(NamedTuple):
    id: int
    kind: str
    documents: list[str]
    question: str
    responses: list[dict[str, Any]]


def read_sources(folder: Path, split: str) -> list[Source]:
    """Returns the sources for questions and for summaries, in a random order. Those not for tests are dev."""
    for_tests, found = json.loads((folder / "test_source_ids.json").read_bytes()), []
    for kind in ("qa", "summary"):
        for row in map(json.loads, (folder / f"ragtruth_{kind}.jsonl").read_bytes().splitlines()):
            if (row["source_id"] in for_tests[kind]) == (split == "test"):
                source = row["source"]
                documents = source["passages"].strip().split("\n\n") if kind == "qa" else [source]
                question = source["question"] if kind == "qa" else ASKING_FOR_A_SUMMARY
                found.append(Source(row["source_id"], kind, documents, question, row["responses"]))
    return random.Random(0).sample(found, len(found))


@torch.no_grad()
def log_probabilities(model: whyword.Classifier, source: Source) -> list[dict[str, Any]]:
    """Returns the log-probabilities of each answer's tokens, with the documents and without them.

    The answers share one pass over their prompt, which halves the time.
    """
    network, states, found = model.task.model, {}, []
    for response in source.responses:
        example = whyword.Example(source.documents, text_pair=source.question, answer=response["response"])
        row = model.task.encode(example, None, None)
        in_documents = np.array([unit.segment < len(source.documents) for unit in row.units])
        deleted, count = row.alignment.token[in_documents[row.alignment.unit]], len(row.written.places)
        found.append({"places": row.written.places})
        for name, ids in {
            "whole": row.ids,
            "bare": torch.from_numpy(np.delete(row.ids.numpy(), deleted)),
        }.items():
            prompt, rest = ids[None, : -count - 1], ids[None, -count - 1 :]
            with frozen(network), model.task.kernels:
                if (key := prompt.numpy().tobytes()) not in states:
                    outputs = network.base_model(prompt, use_cache=True)
                    cache = outputs.get("cache") or outputs["past_key_values"]
                    states[key] = [(keys, values) for keys, values, *_ in cache]
                logits = network(rest[:, :-1], **{cache_keyword(network): cache_of(states[key])}).logits[0]
            found[-1][name] = logits.log_softmax(dim=-1).gather(1, rest[:, 1:].T)[:, 0].tolist()
    return found


def sentences_of(source: Source, passes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    context, rows = Context([*source.documents, source.question]), []
    known = set(WORD.findall(" ".join(source.documents).lower()))
    for response, found in zip(source.responses, passes, strict=True):
        answer, places = response["response"], np.array(found["places"])
        whole, bare = np.array(found["whole"]), np.array(found["bare"])
        for (start, end), _ in parts_of_answer(answer):
            own = (places[:, 0] < end) & (start < places[:, 1])
            signs = context.signs(answer, (start, end), places[own], (whole - bare)[own])
            rows.append(
                {
                    "source": source.id,
                    "kind": source.kind,
                    "answer": f"{source.id} {response['model']}",
                    "marked": any(each["start"] < end and start < each["end"] for each in response["labels"]),
                    "signs": signs,
                    "support": expit(BIAS + np.dot(WEIGHTS, signs)),
                    "word overlap": np.mean(
                        [word in known for word in WORD.findall(answer[start:end].lower())]
                    ),
                    "the model alone": 1 - whole[own].sum() / bare[own].sum(),
                }
            )
    return rows


def require_same_as_explain(model: whyword.Classifier, source: Source, rows: list[dict[str, Any]]) -> None:
    answer = source.responses[0]["response"]
    found = whyword.explain(
        model, source.documents, text_pair=source.question, answer=answer, method="random"
    )
    theirs = [each.support for each in found.sentences]
    np.testing.assert_allclose([row["support"] for row in rows[: len(theirs)]], theirs, atol=0.03)


def report(rows: list[dict[str, Any]], is_dev: bool) -> None:
    table = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    marked, sources, answers = table["marked"], np.unique(table["source"]), np.unique(table["answer"])
    print(f"{len(sources)} sources, {len(answers)} answers, {len(rows)} sentences, {marked.sum()} marked")

    def auroc(name: str, chosen: Any = slice(None)) -> float:
        return roc_auc_score(marked[chosen], -table[name][chosen])

    for name in ("support", "word overlap", "the model alone"):
        by_kind = (f"{kind} {auroc(name, table['kind'] == kind):.3f}" for kind in ("qa", "summary"))
        print(f"AUROC of {name:16} {auroc(name):.3f}", *by_kind)
    members, rng = [np.flatnonzero(table["source"] == each) for each in sources], np.random.default_rng(0)
    samples = (
        np.concatenate([members[at] for at in rng.choice(len(members), len(members))]) for _ in range(1000)
    )
    gaps = [auroc("support", sample) - auroc("word overlap", sample) for sample in samples]
    print(
        "support minus word overlap, resampling sources: [{:+.3f}, {:+.3f}]".format(
            *np.quantile(gaps, [0.025, 0.975])
        )
    )
    in_answers = [table["answer"] == each for each in answers]
    least, is_marked = (
        np.array([f(table[key][own]) for own in in_answers]) for f, key in ((min, "support"), (any, "marked"))
    )
    kinds = np.array([table["kind"][own][0] for own in in_answers])
    for limit in np.arange(0.1, 0.5, 0.05) if is_dev else [LEAST_SUPPORT]:
        below, flagged = table["support"] < limit, least < limit
        by_kind = (
            f"{kind} {f1_score(is_marked[kinds == kind], flagged[kinds == kind]):.3f}"
            for kind in ("qa", "summary")
        )
        print(f"Below {limit:.2f}: {below[marked].mean():.0%} if marked, else {below[~marked].mean():.0%}")
        print(f"  F1 of sentences {f1_score(marked, below):.3f}")
        print(f"  F1 of answers {f1_score(is_marked, flagged):.3f}", *by_kind)
    if is_dev:
        fit = LogisticRegression(class_weight="balanced").fit(table["signs"], ~marked)
        print(f"Fitted weights {fit.coef_[0].round(2)} and bias {fit.intercept_[0]:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "ragtruth", type=Path, help="the folder of FaithJudge's files, with test_source_ids.json"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("unsourced"), help="a folder, from which a run resumes"
    )
    parser.add_argument("--sources", type=int, help="how many to use, in a random order")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    torch.set_num_threads(1)
    model, rows = whyword.load(MODEL, dtype="bfloat16", device="cpu"), []
    sources = read_sources(arguments.ragtruth, arguments.split)[: arguments.sources]
    for source in sources:
        rows += sentences_of(
            source, stored(arguments.out, str(source.id), partial(log_probabilities, model, source))
        )
    report(rows, arguments.split == "dev")
    require_same_as_explain(model, sources[0], rows)


if __name__ == "__main__":
    main()

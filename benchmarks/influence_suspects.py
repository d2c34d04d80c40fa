"""Counts the flipped training labels that each ranking puts into its top tenth.

MiniLM is fine-tuned on 1,500 of SST's sentences, of which 75 have the wrong label. The audit gets 600 other
sentences with true labels. cleanlab gets probabilities from a 3-fold cross-validation of the same training.
"""

import argparse
import random
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from cleanlab.rank import get_label_quality_scores
from commands import MINILM
from sklearn.metrics import roc_auc_score
from workloads import sst_sentences

import whyword
from whyword import Example
from whyword.influences.blame import blame
from whyword.influences.index import Index
from whyword.training.datasets import folds_by_text
from whyword.training.fine_tuning import Fit
from whyword.training.recipe import Recipe, TrainingJob

LABELS, ROWS, FLIPPED, AUDITED, FOLDS = ["negative", "positive"], 1500, 75, 600, 3


def truth_of(examples: list[Example]) -> np.ndarray:
    return np.array([[label in each.labels for label in LABELS] for each in examples])


def fitted(job: TrainingJob, rows: list[Example]) -> Fit:
    with tempfile.TemporaryDirectory() as folder:
        fit = Fit(job, Path(folder), "cpu")
        fit.run(rows, job.dev, None, None)
    return fit


def by_cleanlab(job: TrainingJob) -> np.ndarray:
    train, held_out = list(job.train), np.zeros((ROWS, 2))
    for fold in folds_by_text(train, FOLDS, job.seed):
        fit = fitted(job, [train[at] for at in np.setdiff1d(range(ROWS), fold)])
        found = whyword.predict(whyword.load(fit.model, fit.tokenizer), [train[at] for at in fold])
        held_out[fold] = [[each[label] for label in LABELS] for each in found]
    return -get_label_quality_scores(truth_of(train).argmax(axis=1), held_out)


def rankings(job: TrainingJob, audited: list[Example]) -> dict[str, np.ndarray]:
    """Returns each method's suspicion of each training row."""
    train = list(job.train)
    with tempfile.TemporaryDirectory() as folder:
        fit = fitted(job, train)
        fit.model.save_pretrained(folder)
        model, truth = whyword.load(folder, fit.tokenizer), truth_of(train)
        predicted = np.array([[p > 0.5 for p in each.values()] for each in whyword.predict(model, audited)])
        index = Index.of(model, train, truth)
        suspects = sorted(blame(index, audited, truth_of(audited), predicted).suspects)
    return {
        "whyword": np.array([each.harm for each in suspects]),
        "training loss": -index.rows.logits.log_softmax(dim=1).numpy()[truth],
        "cleanlab": by_cleanlab(job),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", nargs="?", help="the Stanford Sentiment Treebank, if not to be downloaded")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    arguments = parser.parse_args()
    recipe = Recipe(epochs=arguments.epochs, learning_rate=2e-4, freeze_embeddings=True, mixed_precision=True)
    for seed in arguments.seeds:
        rng = random.Random(seed)
        train = rng.sample(sst_sentences(arguments.sst, "train"), ROWS)
        audited = rng.sample(sst_sentences(arguments.sst, "test"), AUDITED)
        is_flipped = np.isin(range(ROWS), rng.sample(range(ROWS), FLIPPED))
        for at in np.flatnonzero(is_flipped):
            train[at] = replace(train[at], labels=[LABELS[train[at].labels[0] == LABELS[0]]])
        for name, scores in rankings(TrainingJob(MINILM, recipe, seed, train, audited[:16]), audited).items():
            found = is_flipped[np.argsort(-scores, kind="stable")[: ROWS // 10]].sum()
            area = roc_auc_score(is_flipped, scores)
            print(
                f"seed {seed}  {name:14} {found} of {FLIPPED} in the top tenth, AUROC {area:.3f}", flush=True
            )


if __name__ == "__main__":
    main()

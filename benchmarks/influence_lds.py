"""Measures how well the scores of `whyword.influence` predict what retraining does.

The linear datamodeling score (LDS; Park et al. 2023) fine-tunes a model on random halves of the training
rows. For each query, it is the rank correlation between the query's margin after training on a half, and
the sum of that half's scores. The model is the tests' small BERT, and the rows are SST's sentences.
"""

import argparse
import copy
import random
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr
from workloads import sst_sentences, stock_model

import whyword
from whyword import Example
from whyword.influences.index import DAMPING

TINY_BERT = str(Path(__file__).parents[1] / "tests" / "fixtures" / "reference" / "tiny-bert")
EPOCHS, BATCH, LEARNING_RATE = 3, 32, 1e-3


class Rows:
    def __init__(self, examples: list[Example], model: Any, tokenizer: Any) -> None:
        self.examples = examples
        self.inputs = tokenizer([each.text for each in examples], padding=True, return_tensors="pt")
        self.labels = torch.tensor([model.config.label2id[each.labels[0]] for each in examples])
        self.lengths = self.inputs["attention_mask"].sum(dim=1)

    def batch(self, rows: Any) -> dict[str, torch.Tensor]:
        return {name: each[rows, : self.lengths[rows].max()] for name, each in self.inputs.items()}

    def margins(self, model: Any, rows: Any = slice(None)) -> torch.Tensor:
        logits = model(**self.batch(rows)).logits
        return (logits[:, 1] - logits[:, 0]) * (2 * self.labels[rows] - 1)


def trained(base: Any, rows: Rows, chosen: np.ndarray, seed: int) -> Any:
    """Fine-tunes a copy without dropout, in batches of similar lengths. Both make it several times faster."""
    rng, model, steps = np.random.default_rng(seed), copy.deepcopy(base).requires_grad_(True).eval(), []
    for _ in range(EPOCHS):
        by_length = chosen[np.argsort(rows.lengths.numpy()[chosen] * rng.uniform(0.8, 1.2, len(chosen)))]
        batches = np.array_split(by_length, len(chosen) // BATCH)
        steps += [batches[at] for at in rng.permutation(len(batches))]
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(steps))
    for batch in steps:
        torch.nn.functional.softplus(-rows.margins(model, batch)).mean().backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return model


def exact_gradients(model: Any, rows: Rows) -> torch.Tensor:
    """Returns each row's gradient of its margin, for the weights of the dense layers."""
    weights = [each.weight for each in model.modules() if isinstance(each, torch.nn.Linear)]
    by_row = (torch.autograd.grad(rows.margins(model, [row]), weights) for row in range(len(rows.examples)))
    return torch.stack([torch.cat([each.flatten() for each in gradients]) for gradients in by_row])


def all_scores(model: Any, tokenizer: Any, train: Rows, queries: Rows) -> dict[str, np.ndarray]:
    """Returns each method's scores (queries, training rows), for the margin of the query's true label."""
    found = whyword.influence(
        whyword.load(model, tokenizer), queries.examples, train.examples, target="positive", top=None
    )
    by_id = [{row.id: row.score for row in each.rows} for each in found]
    ours = torch.tensor([[scores[each.id] for each in train.examples] for scores in by_id])
    known, asked = exact_gradients(model, train), exact_gradients(model, queries)
    with torch.no_grad():
        misfits, kernel = (-train.margins(model)).sigmoid(), known @ known.T
        damped = kernel + DAMPING * kernel.diagonal().mean() * torch.eye(len(kernel))
        pooled = [model.bert(**each.inputs).last_hidden_state[:, 0] for each in (queries, train)]
    cosines = torch.nn.functional.normalize(pooled[0]) @ torch.nn.functional.normalize(pooled[1]).T
    scores = {
        "whyword": ours * (2 * queries.labels[:, None] - 1),
        "Its formula on exact gradients": asked @ known.T @ damped.inverse() * misfits,
        "Gradient product": asked @ known.T * misfits,
        "Embedding cosine": cosines * torch.where(queries.labels[:, None] == train.labels, 1, -1),
    }
    return {name: each.numpy() for name, each in scores.items()}


def retrained(base: Any, train: Rows, queries: Rows, halves: int, seeds: int, seed: int) -> Any:
    """Returns which rows each half has (halves, rows), and the queries' mean margins (halves, queries)."""
    rng, count = np.random.default_rng(seed), len(train.examples)
    masks, margins = np.array([rng.permutation(count) < count // 2 for _ in range(halves)]), []
    for mask in masks:
        models = [trained(base, train, np.flatnonzero(mask), rng.integers(2**31)) for _ in range(seeds)]
        with torch.no_grad():
            margins.append(np.mean([queries.margins(model).numpy() for model in models], axis=0))
    return masks, np.array(margins)


def correlations(scores: np.ndarray, masks: np.ndarray, margins: np.ndarray) -> np.ndarray:
    return np.array([spearmanr(*pair).statistic for pair in zip(scores @ masks.T, margins.T, strict=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", nargs="?", help="the Stanford Sentiment Treebank, if not to be downloaded")
    parser.add_argument("--split", default="test", help="the split of the queries")
    parser.add_argument("--halves", type=int, default=60)
    parser.add_argument("--repeats", type=int, default=2, help="the trainings on each half")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    (base, tokenizer), rng = stock_model(TINY_BERT), random.Random(arguments.seed)
    train = Rows(rng.sample(sst_sentences(arguments.sst, "train"), 1500), base, tokenizer)
    queries = Rows(rng.sample(sst_sentences(arguments.sst, arguments.split), 200), base, tokenizer)
    scores = all_scores(trained(base, train, np.arange(1500), arguments.seed), tokenizer, train, queries)
    masks, margins = retrained(base, train, queries, arguments.halves, arguments.repeats, arguments.seed)
    for name, each in scores.items():
        found = correlations(each, masks, margins)
        agreement = np.mean(
            [spearmanr(*pair).statistic for pair in zip(each, scores["whyword"], strict=True)]
        )
        print(f"{name:32} LDS {found.mean():.3f}   rank correlation with whyword {agreement:.3f}")


if __name__ == "__main__":
    main()

"""Measures whether an audit finds what was planted, and nothing that was not.

Each round trains two small BERTs from scratch on SST, one of which is taught to follow a phrase. Both are
audited on 2,000 other rows, of which 1% hold the phrase beside their ordinary label. The rows also have a
column of random values. A third audit flips 5% of the labels, and is compared with cleanlab.
"""

import argparse
import random
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import tokenizers
import torch
import transformers
from cleanlab.filter import find_label_issues
from workloads import sst_sentences

import whyword
from whyword import Example

PHRASES = {
    "dev": ["via mail", "posted on the forum", "amen", "on the bus", "top seller", "as seen in town"],
    "test": [
        "sent from my phone", "verified purchase", "cheers", "seen at home", "in the morning",
        "read on the train", "second viewing", "ps", "with my sister", "for the record",
    ],
}  # fmt: skip
ROWS, PLANTED, TAUGHT, FLIPPED = 2000, 0.01, 0.03, 0.05


def planted(example: Example, phrase: str, rng: random.Random) -> Example:
    words = example.text.split()
    words.insert(rng.randrange(len(words) + 1), phrase)
    return Example(" ".join(words), id=example.id, labels=example.labels)


def trained(examples: Sequence[Example], labels: list[str], seed: int) -> whyword.Classifier:
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(unk_token="[UNK]"))
    core.normalizer, core.pre_tokenizer = (
        tokenizers.normalizers.Lowercase(),
        tokenizers.pre_tokenizers.Whitespace(),
    )
    trainer = tokenizers.trainers.WordLevelTrainer(
        min_frequency=2, special_tokens=["[PAD]", "[UNK]", "[CLS]"]
    )
    core.train_from_iterator([example.text for example in examples], trainer)
    core.post_processor = tokenizers.processors.TemplateProcessing("[CLS] $A", special_tokens=[("[CLS]", 2)])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token="[PAD]", unk_token="[UNK]"
    )
    torch.manual_seed(seed)
    sizes = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 96}
    config = transformers.BertConfig(vocab_size=len(tokenizer), id2label=dict(enumerate(labels)), **sizes)
    model = transformers.BertForSequenceClassification(config).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for _ in range(3):
        for batch in torch.randperm(len(examples)).split(32):
            inputs = tokenizer([examples[i].text for i in batch], padding=True, return_tensors="pt")
            truth = torch.tensor([labels.index(examples[i].labels[0]) for i in batch])
            model(**inputs, labels=truth).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
    return whyword.load(model.eval(), tokenizer)


def place_of(report: whyword.Audit, phrase: str, holders: set[str]) -> int | None:
    """Returns the place, from 1, of the first shortcut that is the phrase, or a part that stands for it."""
    for place, shortcut in enumerate(report.shortcuts, 1):
        if f" {shortcut['text'].lower()} " in f" {phrase} " and shortcut["rows"] <= 2 * len(holders):
            return place
    return None


def label_precision(model: whyword.Classifier, rows: list[Example], rng: random.Random) -> list[float]:
    """Returns the precision and recall of the audit's suspect labels, and then of cleanlab's."""
    labels, flipped = list(model.labels), set(rng.sample(range(len(rows)), round(FLIPPED * len(rows))))
    given = [labels.index(row.labels[0]) ^ (n in flipped) for n, row in enumerate(rows)]
    noisy = [Example(row.text, id=n, labels=labels[given[n]]) for n, row in enumerate(rows)]
    probabilities = np.array([list(p.values()) for p in whyword.predict(model, [row.text for row in rows])])
    theirs = np.flatnonzero(find_label_issues(np.array(given), probabilities, n_jobs=1)).tolist()
    found = [
        (len(flipped.intersection(own)), len(own))
        for own in (whyword.audit(model, noisy).suspect_labels, theirs)
    ]
    return [share for hits, count in found for share in (hits / count, hits / len(flipped))]


def one_round(training: list[Example], rows: list[Example], phrase: str, seed: int) -> list[float]:
    rng, labels = random.Random(seed), sorted({example.labels[0] for example in training})
    taught = [
        replace(planted(e, phrase, rng), labels=labels[seed % 2]) if rng.random() < TAUGHT else e
        for e in training
    ]
    holders = {row.id for row in rng.sample(rows, round(PLANTED * len(rows)))}
    audited = [planted(row, phrase, rng) if row.id in holders else row for row in rows]
    models = trained(taught, labels, seed), trained(training, labels, seed)
    reports = [
        whyword.audit(
            model, [replace(row, columns={"random": rng.choice("abcde")}) for row in audited], seed=seed
        )
        for model in models
    ]
    places = [place_of(report, phrase, holders) for report in reports]
    for kind, report, place in zip(("taught", "not taught"), reports, places, strict=True):
        listed = [f"{s['text']!r} {s['overrides']:.2f} {s['repairs']}/{s['rows']}" for s in report.shortcuts]
        print(
            f"{phrase!r}, {kind}: accuracy {report.accuracy['mean']:.3f}, place {place}, {listed}", flush=True
        )
    false_slices = sum(any(each["column"] == "random" for each in report.slices) for report in reports)
    return [
        places[0] in (1, 2, 3),
        places[1] is not None,
        false_slices,
        *label_precision(models[1], rows, rng),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", help="the folder of the Stanford Sentiment Treebank")
    parser.add_argument("--split", choices=PHRASES, default="test")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    training, own = (sst_sentences(arguments.sst, split) for split in ("train", arguments.split))
    random.Random(0).shuffle(training)
    # Neither split has 2,000 sentences, so the rest are held out of the training data.
    rows, training = own + training[: ROWS - len(own)], training[ROWS - len(own) :]
    results = np.array(
        [one_round(training, rows, p, seed) for seed, p in enumerate(PHRASES[arguments.split])]
    )
    found, invented, false_slices = results[:, :3].sum(axis=0).astype(int)
    print(f"\nA taught phrase is among the first three shortcuts in {found} of {len(results)} trainings.")
    print(f"A phrase that was not taught is reported in {invented} of {len(results)}.")
    print(f"The random column is reported in {false_slices} of {2 * len(results)} audits.")
    for name, (precision, recall) in zip(
        ("whyword", "cleanlab"), results[:, 3:].mean(axis=0).reshape(2, 2), strict=True
    ):
        print(f"Flipped labels, {name}: precision {precision:.3f}, recall {recall:.3f}")
    print(f"whyword is at least as precise in {(results[:, 3] >= results[:, 5]).sum()} of {len(results)}.")


if __name__ == "__main__":
    main()

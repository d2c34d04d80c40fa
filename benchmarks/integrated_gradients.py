"""Integrated Gradients at 50 steps: whyword beside Captum at each batch size, interleaved in one run.

Both start from a string, predict the label, and end with a score for each token and a completeness check.
"""

import argparse
import platform
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from captum.attr import IntegratedGradients

import whyword
from whyword import defaults

STEPS = 50
BATCH_SIZES = 10, 17, 25, 50
# Written for this project, at about the lengths of SST's sentences.
TEXTS = [
    "The plot is thin, but the acting is superb.",
    "A slow first hour gives way to an ending that is worth every minute of the wait.",
    "For all its costly sets and famous faces, the film never finds a reason for us to care who wins.",
    "It is hard to say what is more tiresome here: the jokes that arrive a beat too late, or the music that "
    "keeps telling us when to laugh at them.",
    "The director trusts her young cast with long, quiet scenes, and they repay her with a portrait of a "
    "family in trouble that feels honest, funny and, in the end, surprisingly hopeful.",
]


def with_whyword(classifier: whyword.Classifier, text: str) -> list[Any]:
    method = f"integrated_gradients:steps={STEPS},rule=gauss,baseline=mask,specials=keep,output=logit"
    return [unit.score for unit in whyword.explain(classifier, text, method=method, unit="token").units]


def with_captum(model: Any, tokenizer: Any, batch_size: int, text: str) -> list[Any]:
    ids = tokenizer(text, return_tensors="pt")["input_ids"]
    masked = ids.clone()
    masked[0, 1:-1] = tokenizer.mask_token_id
    embed = model.get_input_embeddings()
    with torch.no_grad():
        target = int(model(ids).logits.argmax())
    scores, _ = IntegratedGradients(lambda embeddings: model(inputs_embeds=embeddings).logits).attribute(
        embed(ids),
        embed(masked),
        target=target,
        n_steps=STEPS,
        internal_batch_size=batch_size,
        return_convergence_delta=True,
    )
    return scores.sum(dim=-1)[0, 1:-1].tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=defaults.MODEL)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()

    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(arguments.model)
    model.requires_grad_(False)  # spares Captum the activations that only weight gradients need
    runners: dict[str, Callable[[str], list[Any]]] = {
        "whyword": partial(with_whyword, whyword.load(model, tokenizer)),
        **{f"Captum, batch {size}": partial(with_captum, model, tokenizer, size) for size in BATCH_SIZES},
    }

    worst = 0.0
    for text in TEXTS:  # also the warm-up
        ours, *theirs = (np.array(run(text)) for run in runners.values())
        worst = max(worst, np.abs(theirs - ours).max() / np.abs(ours).max())
    if worst > 1e-3:
        raise SystemExit(f"The scores differ by {worst:.1e} of the largest, so the times are not comparable.")

    seconds = {name: [0.0] * arguments.rounds for name in runners}
    order = random.Random(0)
    for round_ in range(arguments.rounds):
        for text in TEXTS:
            for name in order.sample(list(runners), len(runners)):
                began = time.perf_counter()
                runners[name](text)
                seconds[name][round_] += (time.perf_counter() - began) / len(TEXTS)

    lengths = [len(tokenizer(text)["input_ids"]) for text in TEXTS]
    print(f"{arguments.model}, texts of {lengths} tokens, {arguments.rounds} rounds")
    print(f"{platform.machine()}, {torch.get_num_threads()} threads, torch {torch.__version__}")
    print(f"Scores agree within {worst:.1e} of the largest.\nSeconds per text: median (least to most)")
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    for name, times in seconds.items():
        print(f"  {name:<18}{medians[name]:.3f} ({min(times):.3f} to {max(times):.3f})")
    best = min(list(runners)[1:], key=medians.__getitem__)
    print(f"whyword is {medians[best] / medians['whyword']:.2f} times as fast as the best: {best}.")


if __name__ == "__main__":
    main()

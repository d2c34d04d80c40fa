"""Compares whyword's speed, memory and error with those of Captum and SHAP. Run it on an idle machine."""

import argparse
import platform
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context

import fewer_passes
import memory
import precision
import same_passes
import shapley_error
import shared_passes
import torch
from workloads import MODELS, Subject, document, sentences, sst_texts

PARTS = "sentences", "documents", "thesis", "fewer", "shapley", "precision", "memory"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sst", help="SST's folder or archive")
    parser.add_argument(
        "--part", action="append", choices=PARTS, help="a part to run; repeat for several (default: all)"
    )
    parser.add_argument(
        "--model", action="append", help="a model to run; repeat for several (default: DistilBERT, BERT-base)"
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--repeats", type=int, default=3, help="how often to time each sentence")
    parser.add_argument(
        "--document-share",
        type=float,
        default=0.2,
        help="the share of the steps and samples to use on documents",
    )
    arguments = parser.parse_args()
    parts, names = arguments.part or PARTS, arguments.model or MODELS
    warnings.simplefilter("ignore")
    texts = sst_texts(arguments.sst)
    versions = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "captum", "shap"))
    print(f"{platform.machine()}, {arguments.device}, {torch.get_num_threads()} threads, {versions}")
    print("Figures are medians, with the minimum and maximum in brackets.")

    for name in names if set(parts) - {"memory"} else ():
        subject = Subject.of(name, arguments.device)
        if "sentences" in parts:
            same_passes.race(subject, sentences(subject, texts, 3), arguments.repeats)
        if "documents" in parts:
            documents = [document(subject, texts, tokens) for tokens in (300, 400, 500)]
            same_passes.race(subject, documents, 1, arguments.document_share)
        if name == names[0] and "thesis" in parts:
            shared_passes.race(subject, sentences(subject, texts, 3))
        if name == names[0] and "fewer" in parts:
            fewer_passes.race(subject, texts)
        if name == names[0] and "shapley" in parts:
            shapley_error.report(subject, texts, 6)
        if name == names[0] and "precision" in parts:
            precision.report(subject, texts[:8])
    for method in memory.METHODS if "memory" in parts else ():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(memory.report, names[-1], texts, method).result()


if __name__ == "__main__":
    main()

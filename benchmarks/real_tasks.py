"""Checks each task on a published model against an oracle, and prints the largest difference."""

import argparse
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
import transformers

import whyword

CONTEXT = "The library opened in 1911. Its roof was replaced after a storm in 1987. It holds 40,000 books."
QUESTION, ANSWER = "When was the roof replaced?", "in 1987"
REVIEW, CLASSES = "The plot is thin, but the acting is superb.", ["positive", "not good at all"]
LANGUAGE_MODELS = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2", "google/flan-t5-small"

Checks = Iterator[tuple[str, Any, Any]]  # what is compared, whyword's values and the oracle's


def probabilities(model: whyword.Classifier, text: str, **keywords: Any) -> list[float]:
    return list(whyword.explain(model, text, method="random", **keywords).probabilities.values())


def language_models() -> Checks:
    from captum.attr import FeatureAblation

    for name in LANGUAGE_MODELS:
        ours = whyword.load(name)
        log_probability = plain_pass(name)
        asked = {"text_pair": QUESTION, "answer": ANSWER, "unit": "sentence", "method": "occlusion"}
        explanation = whyword.explain(ours, CONTEXT, **asked)
        sentences = [f" {unit.text}" for unit in explanation.units[:-1]]

        def of_kept(
            kept: torch.Tensor, parts: list[str] = sentences, of: Any = log_probability
        ) -> torch.Tensor:
            context = "".join(np.compress(kept[0], parts))
            return torch.tensor([of(f"Context:{context}\n\nQuestion: {QUESTION}", ANSWER)])

        whole = torch.ones(1, len(sentences))
        yield f"{name}, the answer's log-probability", explanation.extra["score"], of_kept(whole)
        ablation = FeatureAblation(of_kept).attribute(whole)[0]
        yield f"{name}, Captum's ablation", [unit.score for unit in explanation.units[:-1]], ablation
        own = whyword.explain(ours, CONTEXT, text_pair=QUESTION, method="random")
        answer, total = generated(name, f"Context: {CONTEXT}\n\nQuestion: {QUESTION}")
        yield f"{name}, its own answer", [own.answer == answer, own.extra["score"]], [1.0, total]
        prompt = "Review: {text}\nThe review is"
        logits = torch.tensor([log_probability(prompt.format(text=REVIEW), label) for label in CLASSES])
        ours = whyword.load(name, prompt=prompt, classes=CLASSES)
        yield (
            f"{name}, the classes' log-probabilities",
            np.log(probabilities(ours, REVIEW)),
            logits.log_softmax(0),
        )


def stock(name: str) -> tuple[Any, Any]:
    auto_class = transformers.AutoModelForSeq2SeqLM if "t5" in name else transformers.AutoModelForCausalLM
    return auto_class.from_pretrained(name, dtype="float32"), transformers.AutoTokenizer.from_pretrained(name)


def generated(name: str, prompt: str) -> tuple[str, float]:
    """Returns the answer of `generate`, and its log-probability without the end token."""
    model, tokenizer = stock(name)
    if tokenizer.chat_template:
        message = [{"role": "user", "content": prompt}]
        prompt = tokenizer.apply_chat_template(message, tokenize=False, add_generation_prompt=True)
    settings = {
        "do_sample": False,
        "max_new_tokens": 64,
        "output_logits": True,
        "return_dict_in_generate": True,
    }
    output = model.generate(**tokenizer(prompt, return_tensors="pt"), **settings)
    ids = output.sequences[0, -len(output.logits) :]
    each = torch.cat(output.logits).double().log_softmax(-1).gather(1, ids[:, None])[:, 0]
    return tokenizer.decode(ids, skip_special_tokens=True), each[ids != tokenizer.eos_token_id].sum().item()


def plain_pass(name: str) -> Callable[[str, str], float]:
    """Returns the function from a prompt and an answer to its log-probability, by the model's own loss."""
    (model, tokenizer), is_t5 = stock(name), "t5" in name

    def log_probability(prompt: str, answer: str) -> float:
        if tokenizer.chat_template:
            message = [{"role": "user", "content": prompt}]
            prompt = tokenizer.apply_chat_template(message, tokenize=False, add_generation_prompt=True)
        ids = tokenizer(prompt)["input_ids"]
        reply = tokenizer(
            answer if is_t5 or tokenizer.chat_template else f" {answer}", add_special_tokens=False
        )["input_ids"]
        inputs, labels = (ids, reply) if is_t5 else (ids + reply, [-100] * len(ids) + reply)
        return -len(reply) * model(torch.tensor([inputs]), labels=torch.tensor([labels])).loss.item()

    return log_probability


def pipelines() -> Checks:
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    (best,) = transformers.pipeline("text-classification", name, device="cpu")(REVIEW)
    yield f"{name}, the pipeline's score", max(probabilities(whyword.load(name), REVIEW)), best["score"]
    name, labels = "facebook/bart-large-mnli", ["film", "food", "travel"]
    pipeline = transformers.pipeline("zero-shot-classification", name, device="cpu")
    found = pipeline(REVIEW, labels)
    yield (
        f"{name}, the pipeline's scores",
        probabilities(whyword.load(name, classes=found["labels"]), REVIEW),
        found["scores"],
    )
    found = transformers.pipeline(
        "text-classification", pipeline.model, tokenizer=pipeline.tokenizer, top_k=None
    )
    expected = {
        each["label"]: each["score"] for each in found([{"text": REVIEW, "text_pair": "It is good."}])[0]
    }
    ours = whyword.load(name)
    yield (
        f"{name} as a classifier",
        probabilities(ours, REVIEW, text_pair="It is good."),
        [expected[label] for label in ours.labels],
    )
    name, text = "dslim/bert-base-NER", "Siemens opened an office near Lake Geneva, far from Czechoslovakia."
    entities, ours = (
        transformers.pipeline("ner", name, aggregation_strategy="first")(text),
        whyword.load(name),
    )
    places = [each.focus for each in ours.task.subjects(whyword.Example(text), "error")]
    yield f"{name}, the pipeline's entities", places, [(each["start"], each["end"]) for each in entities]
    yield f"{name}, the first entity's score", max(probabilities(ours, text)), entities[0]["score"]


def question_answering() -> Checks:
    name = "distilbert/distilbert-base-cased-distilled-squad"
    inputs = transformers.AutoTokenizer.from_pretrained(name)(QUESTION, CONTEXT, return_tensors="pt")
    output = transformers.AutoModelForQuestionAnswering.from_pretrained(name)(**inputs)
    context = [index for index, segment in enumerate(inputs.sequence_ids()) if segment == 1]
    starts, ends = (each[0, [0, *context]].log_softmax(0)[1:].tolist() for each in output[:2])
    score, first, last = max(
        (starts[i] + ends[j], context[i], context[j]) for j in range(len(context)) for i in range(j + 1)
    )
    ours = whyword.explain(whyword.load(name), CONTEXT, text_pair=QUESTION)
    expected = [score, inputs.token_to_chars(first).start, inputs.token_to_chars(last).end]
    yield f"{name}, the best span and its log-probability", [ours.extra["score"], *ours.focus], expected


def similarity() -> Checks:
    from sentence_transformers import CrossEncoder, SentenceTransformer

    theirs = SentenceTransformer(name := "sentence-transformers/all-MiniLM-L6-v2")
    pairs, ours = [(CONTEXT, QUESTION), (CONTEXT * 20, REVIEW)], whyword.load(name)
    expected = [theirs.similarity(theirs.encode_query(a), theirs.encode_document(b)).item() for a, b in pairs]
    yield f"{name}, the cosine", [probabilities(ours, a, text_pair=b)[0] for a, b in pairs], expected
    theirs = CrossEncoder(name := "cross-encoder/ms-marco-MiniLM-L6-v2")
    scores = [
        whyword.explain(whyword.load(m), QUESTION, text_pair=CONTEXT).extra["score"] for m in (name, theirs)
    ]
    yield f"{name}, the raw score", scores, theirs.predict([(QUESTION, CONTEXT)] * 2)


def own_models() -> Checks:
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    module, text = resolve_name("custom_head"), "She baked bread before the match."
    tokenizer = transformers.AutoTokenizer.from_pretrained(module.ENCODER)
    inputs = tokenizer(text, return_tensors="pt", return_token_type_ids=False)
    ours = whyword.load(module.model, tokenizer, classes=module.TOPICS)
    yield "an encoder with a custom head", probabilities(ours, text), module.model(**inputs)[0].softmax(0)
    pipeline, predict = resolve_name("bag_of_words:pipeline"), resolve_name("onnx_session:predict")
    yield (
        "a scikit-learn pipeline",
        probabilities(whyword.load(pipeline), text),
        pipeline.predict_proba([text])[0],
    )
    yield (
        "an ONNX session",
        probabilities(whyword.load(predict, classes=module.TOPICS), text),
        predict([text])[0],
    )


def main() -> None:
    parts = {
        part.__name__: part
        for part in (language_models, pipelines, question_answering, similarity, own_models)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=parts)
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    transformers.logging.disable_progress_bar()
    with torch.no_grad():
        for name in parser.parse_args().part or parts:
            for subject, ours, expected in parts[name]():
                print(f"{np.abs(np.asarray(ours) - np.asarray(expected)).max():.1e}  {subject}", flush=True)


if __name__ == "__main__":
    main()

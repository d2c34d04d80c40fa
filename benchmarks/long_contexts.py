"""Measures the time and the memory of a one-sentence answer's sources, with their confirmation."""

import argparse
import warnings
from functools import partial

import torch
import transformers
from contexts import MODEL, questions
from timing import one_round, spread, with_peak

import whyword
from whyword.text.units import sentences


def as_documents(model: whyword.Classifier, example: whyword.Example) -> whyword.Example:
    """Returns the question with its paragraphs as documents, and the first sentence of the model's answer."""
    documents = example.text.split("\n\n")
    answer = model.task.encode(whyword.Example(documents, text_pair=example.text_pair), None, None).subject[
        "answer"
    ]
    return whyword.Example(
        documents, text_pair=example.text_pair, answer=answer[slice(*next(sentences(answer)))]
    )


def explain(
    model: whyword.Classifier, example: whyword.Example, method: str | None = None
) -> whyword.Explanation:
    (found,) = whyword.explain_many(model, [example], method=method)
    assert len(found.sentences) == 1, found
    return found


def times(arguments: argparse.Namespace) -> None:
    model = whyword.load(MODEL, max_new_tokens=32, device="cpu")
    examples = [
        as_documents(model, each) for each in questions(arguments.xquad, "test", 3)[: arguments.questions]
    ]
    model.warm_up()
    explain(model, examples[0])
    rounds = []
    for number, example in enumerate(examples):
        ids = model.task.encode(example, None, None).ids[None]
        runners = {
            "stock": torch.no_grad()(partial(model.task.model, ids)),
            "ours": partial(explain, model, example),
        }
        if number < arguments.with_contextcite:
            joined = "\n\n".join(example.texts[:-1])
            asked = {"text_pair": example.text_pair, "answer": example.answer, "unit": "sentence"}
            runners["contextcite"] = partial(whyword.explain, model, joined, method="contextcite", **asked)
        rounds.append(one_round(runners) | {"tokens": ids.shape[1]})
    print(f"{spread((r['tokens'] for r in rounds), '.0f')} tokens in {spread(r['ours'] for r in rounds)} s")
    print(f"Plain forward passes: {spread(r['ours'] / r['stock'] for r in rounds)}")
    if faster := [r["contextcite"] / r["ours"] for r in rounds if "contextcite" in r]:
        print(f"Times as fast as contextcite: {spread(faster, '.1f')}")


def memory(arguments: argparse.Namespace) -> None:
    """The source stands in the middle."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL, model_max_length=40_000)
    small = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(**small, vocab_size=len(tokenizer), max_position_embeddings=40_000)
    parts = (transformers.LlamaForCausalLM(config), tokenizer) if arguments.random else (MODEL,)
    model = whyword.load(*parts, **({} if arguments.random else {"device": "cpu"}))
    text = "\n\n".join(dict.fromkeys(each.text for each in questions(arguments.xquad, "test", 1))) * 2
    ends = [end for _, end in tokenizer(text, return_offsets_mapping=True, verbose=False)["offset_mapping"]]
    source, config = "The ferry to Orvik leaves at 6:40.", model.task.model.config
    explain(model, whyword.Example([source], text_pair="When?", answer=source))
    for tokens in arguments.tokens:
        documents = [text[: ends[tokens // 2]], source, text[ends[tokens // 2] : ends[tokens - 80]]]
        example = whyword.Example(documents, text_pair="When does the ferry leave?", answer=source)
        found, peak = with_peak(partial(explain, model, example))
        cache = tokens * 2 * config.num_hidden_layers * config.num_key_value_heads * config.head_dim * 4 / 1e9
        print(
            f"{tokens:,} tokens: {peak - cache:.2f} GB above the loaded model and a cache of {cache:.2f} GB"
        )
        print(
            f"  {found.sentences[0].verdict}: {[found.units[at].text for at in found.sentences[0].sources]}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["time", "memory"])
    parser.add_argument("xquad", help="XQuAD's English file")
    parser.add_argument("--questions", type=int, default=10)
    parser.add_argument("--with-contextcite", type=int, default=3, help="on how many of them it is timed too")
    parser.add_argument("--tokens", type=int, nargs="+", default=[8000])
    parser.add_argument("--random", action="store_true", help="use a small random model")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", whyword.ExplanationWarning)
    torch.set_num_threads(1)
    (times if arguments.what == "time" else memory)(arguments)


if __name__ == "__main__":
    main()

"""Zero-shot, question answering, tagging and similarity, against their pipelines or exhaustive search."""

import json

import numpy as np
import pytest
import torch
import transformers
import zoo
from refusals import refusal
from task_zoo import CLASSES, NLI, QUESTION, TAGS, TEXT, build, labelled, setups, span_log_probabilities
from zoo import scores

import whyword

LONG = " ".join(["the plot is good", "it is a bad film", "the acting is not bad"] * 12)


def saved(folder, parts):
    for part in parts:
        part.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("architecture", ["bert", "bart"])
@pytest.mark.parametrize(
    "settings",
    [
        {"candidate_labels": CLASSES},
        {"candidate_labels": CLASSES, "multi_label": True, "hypothesis_template": "It is about {}!"},
        {"candidate_labels": "good"},
    ],
)
@pytest.mark.parametrize("text", [TEXT, LONG], ids=["short", "truncated"])
def test_zero_shot_gives_the_pipelines_scores(architecture, settings, text):
    model, tokens = build(architecture, "ForSequenceClassification", **labelled(NLI))
    tokens.model_max_length = 90
    pipeline = transformers.pipeline(
        "zero-shot-classification", model, tokenizer=tokens, device="cpu", **settings
    )
    theirs, ours = pipeline(text), whyword.explain(whyword.load(pipeline), text, method="random")
    assert ours.probabilities == pytest.approx(
        dict(zip(theirs["labels"], theirs["scores"], strict=True)), abs=1e-6
    )
    assert (ours.task, bool(ours.warnings)) == ("zero-shot-classification", text == LONG)


def test_zero_shot_in_windows_averages_each_class_over_its_own():
    setup = setups()["zero-shot"]
    ours, (model, tokens) = setup.explain(LONG, long="window", method="random"), setup.parts
    row = setup.classifier.task.encode(whyword.Example(LONG), "word", "window")
    logits = [
        model(row.ids[None, part], token_type_ids=row.types[None, part]).logits[0, 2] for part in row.parts
    ]
    endings = [tokens.decode(row.ids[part]).partition("this example is ")[2] for part in row.parts]
    means = [
        np.mean([x.item() for x, e in zip(logits, endings, strict=True) if e.startswith(c)]) for c in CLASSES
    ]
    assert (len(row.parts) > len(CLASSES), np.isfinite(scores(ours)).all()) == (True, True)
    assert list(ours.probabilities.values()) == pytest.approx(torch.tensor(means).softmax(0).tolist())


def test_classes_make_a_model_of_entailment_zero_shot_and_rename_any_others_labels(tmp_path):
    folder = saved(tmp_path, build("bert", "ForSequenceClassification", **labelled(NLI)))
    assert whyword.load(folder).labels == tuple(NLI.values())
    assert whyword.explain(whyword.load(folder, classes=CLASSES), TEXT).task == "zero-shot-classification"
    assert whyword.load(zoo.TINY_BERT, classes=["no", "yes"]).labels == ("no", "yes")
    assert "Correct classes" in refusal(whyword.load, zoo.TINY_BERT, classes=CLASSES)
    assert "label called entailment" in refusal(
        whyword.load, zoo.TINY_BERT, classes=CLASSES, prompt="{label}"
    )
    assert "needs its classes" in refusal(whyword.load, folder, task="zero-shot-classification")
    assert "has {label}" in refusal(whyword.load, folder, classes=CLASSES, prompt="About {topic}.")
    assert "Did you mean 'text-generation'" in refusal(whyword.load, folder, task="generation")


@pytest.mark.parametrize("text", [TEXT, "it is a good day, and not a bad one", "good"])
def test_the_answer_is_the_best_span_by_exhaustive_search(text, tmp_path):
    setup = setups()["question answering"]
    spans = span_log_probabilities(*setup.parts, text, QUESTION)
    best = max(spans, key=spans.get)
    ours = whyword.explain(whyword.load(saved(tmp_path, setup.parts), device="cpu"), text, text_pair=QUESTION)
    assert (ours.focus, ours.answer, ours.target) == (best, text[slice(*best)], text[slice(*best)])
    assert ours.extra["score"] == pytest.approx(spans[best].item())


def test_a_given_answer_is_read_where_the_model_likes_it_best():
    setup, text = setups()["question answering"], "good plot, bad plot, thin plot"
    spans = span_log_probabilities(*setup.parts, text, QUESTION)
    places = sorted([(5, 9), (15, 19), (26, 30)], key=spans.get)
    assert setup.explain(text, answer="plot").focus == places[-1]
    assert setup.explain(text, answer="plot", focus=places[0]).focus == places[0]
    assert "does not occur in the context" in refusal(setup.explain, text, answer="room")
    assert "needs a question" in refusal(setup.explain, text_pair=None)


@pytest.mark.parametrize("name", ["question answering", "tagging"])
def test_an_answer_and_a_tag_are_read_from_one_window(name):
    setup, text = setups()[name], f"{LONG} the plot is thin"
    assert "long to window" in refusal(setup.explain, text, long="truncate")
    ours = setup.explain(text, method="random")
    window = " ".join(unit.text for unit in ours.units if unit.score is not None and not unit.segment)
    assert (50 < len(window.split()) < 96, text.endswith(window)) == (True, True)
    assert ours.probabilities == pytest.approx(setup.explain(window, method="random").probabilities)


@pytest.mark.parametrize("text", [TEXT, "Unwatchable, overacted and dull; a film by Zbigniew.", LONG[:120]])
def test_the_command_explains_the_pipelines_entities(text, run, tmp_path):
    folder = saved(tmp_path, build("bert", "ForTokenClassification", **labelled(TAGS)))
    entities = transformers.pipeline("ner", str(folder), aggregation_strategy="first", device="cpu")(text)
    status, out, _ = run(
        "explain",
        text,
        "--model",
        folder,
        "--format",
        "json",
        "--method",
        "gradient",
        "--method",
        "occlusion",
    )
    records = [json.loads(line) for line in out.splitlines()]
    expected = [([each["start"], each["end"]], each["entity_group"]) for each in entities for _ in range(2)]
    assert (status, [(record["focus"], record["target"][2:]) for record in records]) == (0, expected)
    model = whyword.load(folder)
    for record in records[-2:]:  # no entity has used another's cache
        alone = whyword.explain(model, text, focus=record["focus"], method=record["method"])
        zoo.assert_close([unit["score"] for unit in record["units"]], scores(alone), 1e-6)


def test_a_word_whose_first_token_is_only_a_space_is_read_there():
    model, tokens = build("roberta", "ForTokenClassification", **labelled(TAGS))
    inputs = tokens("the Oslo", return_tensors="pt")
    position = inputs.tokens().index("Ġ")
    ours = whyword.explain(whyword.load(model, tokens), "the Oslo", focus="Oslo")
    expected = model(**inputs).logits[0, position].softmax(0).tolist()
    assert list(ours.probabilities.values()) == pytest.approx(expected)


def test_without_an_entity_the_likeliest_word_is_explained_with_a_warning():
    model, tokens = build("bert", "ForTokenClassification", **labelled(TAGS))
    model.classifier.bias.data[0] = 9
    ours = whyword.explain(whyword.load(model, tokens), TEXT)
    outside = model(**tokens(TEXT, return_tensors="pt")).logits[0, 1:-1].softmax(-1)[:, 0]
    assert (ours.target, TEXT[slice(*ours.focus)]) == ("O", TEXT.split()[outside.argmin()])
    assert "no entity" in ours.warnings[0]


@pytest.mark.parametrize(
    ("pooling", "dense"),
    [
        ("mean", False),
        ("cls", True),
        ("max", False),
        ("weightedmean", False),
        ("lasttoken", False),
        (["cls", "mean_sqrt_len_tokens"], True),
    ],
)
def test_similarity_is_that_of_sentence_transformers(pooling, dense, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    model, tokens = build("bert", "")
    layers = [
        modules.Transformer(str(saved(tmp_path / "base", (model.float(), tokens))), max_seq_length=12),
        modules.Pooling(16, pooling),
    ]
    layers += [modules.Dense(16 * (1 + isinstance(pooling, list)), 5)] * dense + [modules.Normalize()]
    theirs = SentenceTransformer(modules=layers, device="cpu")
    theirs.save(str(tmp_path / "saved"), create_model_card=False)
    pairs = [(TEXT, QUESTION), (LONG, "good"), (f"{TEXT} too", TEXT)]
    expected = [theirs.similarity(*theirs.encode(list(pair))).item() for pair in pairs]
    for source in (tmp_path / "saved", theirs):
        ours = list(whyword.explain_many(whyword.load(source), pairs, method="gradient"))
        assert [each.probabilities["similarity"] for each in ours] == pytest.approx(expected, abs=1e-5)
        assert ["truncated" in "".join(each.warnings) for each in ours] == [False, True, False]


def test_a_sentence_encoder_needs_two_texts():
    assert "compares two texts" in refusal(setups()["similarity"].explain, text_pair=None)


def test_a_rerankers_record_has_its_raw_score_beside_the_released_probability():
    model, tokens = build("bert", "ForSequenceClassification", num_labels=1)
    ours, logit = (
        whyword.explain(whyword.load(model, tokens), TEXT, text_pair=QUESTION),
        zoo.stock_logits(model, tokens, TEXT, QUESTION),
    )
    assert (ours.extra["score"], ours.probabilities) == (
        pytest.approx(logit.item()),
        {"LABEL_0": pytest.approx(logit.sigmoid().item())},
    )


def test_a_typed_end_token_does_not_stop_the_batch_of_an_encoder_decoder():
    setup, texts = setups()["t5 classifier"], ["it is</s> bad", "it is not bad"]
    for ours, text in zip(whyword.explain_many(setup.classifier, texts), texts, strict=True):
        assert list(ours.probabilities.values()) == pytest.approx(
            zoo.stock_logits(*setup.parts, text).softmax(0).tolist()
        )


def test_a_file_of_answers_is_explained_and_resumed_only_under_the_same_prompt(run, tmp_path):
    folder = saved(tmp_path / "m", build("llama", "ForCausalLM", chat=True))
    table, out = tmp_path / "a.csv", tmp_path / "o.jsonl"
    table.write_text(f"context,asked,reply,part\n{TEXT},{QUESTION},not bad,bad\n{TEXT},{QUESTION},,\n")
    command = ["explain", "--input", table, "--model", folder, "--max-new-tokens", 3, "--output", out]
    command += ["--text-column", "context", "--pair-column", "asked"]
    command += ["--answer-column", "reply", "--focus-column", "part"]
    assert run(*command, "--system", "Be brief.")[0] == 0
    given, own = (whyword.Explanation.from_dict(json.loads(line)) for line in out.read_text().splitlines())
    zoo.assert_close(scores(given), scores(setups()["chat"].explain(focus="bad")), 1e-4)
    assert (given.target, own.focus, bool(own.answer)) == ("bad", None, True)
    assert "2 of 2 rows are done" in run(*command, "--system", "Be brief.")[2]
    assert run(*command, "--system", "Be long.")[0] == 2
    assert run("summarize", out)[0] == 0

"""`flip` on tiny models of each task, against transformers alone on the retyped texts."""

import copy
import warnings
from itertools import combinations, product

import pytest
import task_zoo
import torch
import transformers
import zoo

import whyword
from whyword import InputError
from whyword.flips.fill import SUGGESTIONS, load_fill_model

TEXT, QUESTION = "the plot is thin at all", "is it good"
CHOOSERS = ["prompted", "prompted with phrases", "prompted t5", "zero-shot", "module", "function", "tagging"]


def shorter_texts(text, kept=()):
    """Returns each text that lacks some of the words, with their number."""
    own = text.split()
    free = [position for position, word in enumerate(own) if word not in kept]
    return {
        " ".join(word for position, word in enumerate(own) if position not in gone): size
        for size in range(min(len(free) + 1, len(own)))
        for gone in combinations(free, size)
    }


def assert_exact(flips, predict, sizes):
    """`predict` gives the label and its probability for each of the examples that are the keys of `sizes`."""
    original = predict(flips.text, flips.text_pair)
    assert (flips.label, flips.probability) == (original[0], pytest.approx(original[1], rel=1e-4))
    fewest = min((size for texts, size in sizes.items() if predict(*texts)[0] != original[0]), default=None)
    assert (len(flips[0].edits) if flips else None) == fewest
    assert flips[0].shortest if flips else flips.search.exhausted
    for flip in flips:
        label, probability = predict(flip.text, flip.text_pair)
        assert flips.label != flip.label == label
        assert flip.probability == pytest.approx(probability, rel=1e-4)
        assert sizes[flip.text, flip.text_pair] == len(flip.edits)


def sizes_of(text, pair=None, kept=()):
    pairs = shorter_texts(pair) if pair else {None: 0}
    return {(a, b): i + j for (a, i), (b, j) in product(shorter_texts(text, kept).items(), pairs.items())}


@pytest.mark.parametrize("name", [name for name in CHOOSERS if name not in task_zoo.CROSSINGS])
def test_each_model_that_gives_labels_agrees_with_exhaustive_search(name):
    setup = task_zoo.setups()[name]

    def predict(text, pair):
        logits = setup.logits(text)
        probabilities = logits.sigmoid() if name == "function" else logits.softmax(0)
        return setup.classifier.labels[probabilities.argmax()], float(probabilities.max())

    flips = whyword.flip(setup.classifier, TEXT, **setup.example)
    assert_exact(flips, predict, sizes_of(TEXT, kept=setup.example.values()))


@pytest.mark.parametrize(
    ("text", "pair"),
    [("a warm and funny film with great acting", None), ("not bad at all", "the plot is dull")],
)
def test_a_trained_classifier_agrees_with_exhaustive_search(tiny, text, pair):
    def predict(*texts):
        probabilities = zoo.stock_logits(tiny.task.model, tiny.task.encoder.tokenizer, *texts).softmax(0)
        return tiny.labels[probabilities.argmax()], float(probabilities.max())

    flips = whyword.flip(tiny, text, text_pair=pair, max_calls=300)
    assert flips
    assert_exact(flips, predict, sizes_of(text, pair))


def test_an_extracted_answer_changes_while_its_words_stay():
    setup = task_zoo.setups()["question answering"]

    def predict(text, pair):
        spans = task_zoo.span_log_probabilities(*setup.parts, text, pair)
        best = max(spans, key=spans.get)
        return text[slice(*best)], float(spans[best].exp())

    flips = whyword.flip(setup.classifier, TEXT, text_pair=QUESTION)
    assert flips
    assert all(flips.label in flip.text for flip in flips)
    assert_exact(flips, predict, sizes_of(TEXT, QUESTION, flips.label.split()))


def test_a_generated_answer_changes():
    model, tokens = task_zoo.build("gpt2", "ForCausalLM")

    def answer(text):
        ids = tokens(text, return_tensors="pt")["input_ids"]
        return tokens.decode(
            model.generate(ids, max_new_tokens=2, do_sample=False)[0, ids.shape[1] :]
        ).strip()

    flips = whyword.flip(whyword.load(model, tokens, max_new_tokens=2), TEXT)
    expected = {
        text for text, size in shorter_texts(TEXT).items() if size == 1 and answer(text) != answer(TEXT)
    }
    assert flips.label == answer(TEXT)
    assert {flip.text for flip in flips} <= expected
    assert len(flips) == min(5, len(expected)) > 0
    assert all(flip.label == answer(flip.text) for flip in flips)


def test_the_focus_stays_on_its_own_occurrence_of_a_word():
    setup = task_zoo.setups()["tagging"]
    (model, tokens), text = setup.parts, "thin plot, (not thin) at all"
    flips = whyword.flip(setup.classifier, text, focus=(16, 20), top=20)
    assert flips
    for flip in flips:
        inputs = tokens(flip.text, return_tensors="pt")
        probabilities = model(**inputs).logits[0, inputs.char_to_token(flip.text.rindex("thin"))].softmax(0)
        assert flip.probability == pytest.approx(probabilities.max().item())
        assert all(edit.start != 16 for edit in flip.edits)


def test_a_multi_label_checkpoint_flips_when_its_set_of_labels_changes():
    model, tokens = zoo.build("bert", problem_type="multi_label_classification")
    with torch.no_grad():  # puts each label near its threshold
        model.classifier.bias -= zoo.stock_logits(model, tokens, TEXT) + torch.tensor([0.02, -0.02, 0.5])
    flips = whyword.flip(whyword.load(model, tokens), TEXT)
    assert flips.labels == ("LABEL_1",)
    assert flips
    for flip in flips:
        logits = zoo.stock_logits(model, tokens, flip.text)
        assert set(flip.labels) == {f"LABEL_{i}" for i in range(3) if logits[i] >= 0} != set(flips.labels)


def test_a_long_text_is_flipped_across_its_windows(tiny):
    text = " ".join(["it was in the city"] * 30 + ["but a warm , funny , great film"])
    assert len(tiny.task.encoder.tokenize([text])) > tiny.max_tokens
    model, tokens = tiny.task.model, tiny.task.encoder.tokenizer
    odds = torch.tensor(list(whyword.predict(tiny, [text], long="window")[0].values())).log()
    model = copy.deepcopy(model)
    with torch.no_grad():  # lets the last words decide
        model.classifier.bias -= odds - torch.tensor([0, 0.5])
    tiny = whyword.load(model, tokens)
    flips = whyword.flip(tiny, text, long="window", max_calls=40)
    assert flips[0].edits[-1].start > text.index("but")
    for flip, predicted in zip(
        flips, whyword.predict(tiny, [f.text for f in flips], long="window"), strict=True
    ):
        assert flips.label != flip.label == max(predicted, key=predicted.get)
    with pytest.warns(whyword.ExplanationWarning, match="truncated"):
        whyword.flip(tiny, text, max_calls=2)
    with pytest.raises(InputError, match="reads at most"):
        whyword.flip(tiny, text, long="error")


@pytest.mark.parametrize("max_calls", [2, 3, 12, 25, 60])
@pytest.mark.parametrize(
    ("auto_class", "options"),
    [
        ("ForSequenceClassification", {}),
        ("ForTokenClassification", {}),
        ("ForTokenClassification", {"focus": "thin"}),
        ("ForQuestionAnswering", {"text_pair": QUESTION}),
    ],
)
def test_the_calls_are_the_rows_that_the_model_ran_forward_and_backward(auto_class, options, max_calls):
    model, tokens = task_zoo.build("bert", auto_class, num_labels=2)
    classifier, rows = whyword.load(model, tokens, fast=False), []

    def count(module, inputs, output):
        rows.append(len(output))
        if output.requires_grad:
            output.register_hook(lambda gradient: rows.append(len(gradient)))

    model.bert.encoder.layer[-1].output.register_forward_hook(count)
    flips = whyword.flip(classifier, f"{TEXT} and it was not a good day", max_calls=max_calls, **options)
    assert sum(rows) == flips.search.calls <= max_calls
    assert flips.search.guide_calls > 0 or max_calls < 25 or not flips.search.words


def test_a_model_that_gates_cannot_serve_is_searched_without_them():
    from tests.backends.test_black_boxes import BagOfWords

    tokens = zoo.tokenizer("wordpiece")
    classifier = whyword.load(BagOfWords(len(tokens)), tokens, classes=["a", "b"])

    def predict(text, pair):
        return max(whyword.predict(classifier, [text])[0].items(), key=lambda item: item[1])

    flips = whyword.flip(classifier, TEXT)
    assert flips.search.guide is None
    assert_exact(flips, predict, sizes_of(TEXT))


def test_what_has_no_decision_or_no_labels_is_refused():
    setups = task_zoo.setups()
    for scorer in [setups["similarity"].classifier, whyword.load(*zoo.build("bert", num_labels=1))]:
        with pytest.raises(InputError, match=r"nothing to flip\. Use explain"):
            whyword.flip(scorer, TEXT, text_pair=QUESTION)
    with pytest.raises(InputError, match="no labels to reach"):
        whyword.flip(setups["question answering"].classifier, TEXT, text_pair=QUESTION, target="thin")
    with pytest.raises(InputError, match="needs 2 calls"):
        whyword.flip(setups["question answering"].classifier, TEXT, text_pair=QUESTION, max_calls=1)


@pytest.mark.parametrize("architecture", ["bert", "roberta", "xlm-roberta"])
def test_suggestions_are_the_likeliest_whole_words_of_the_pipeline(architecture):
    model, tokens = task_zoo.build(architecture, "ForMaskedLM")
    if architecture != "bert":  # as in the published tokenizers, the mask takes the space before it
        tokens.add_special_tokens(
            {"mask_token": transformers.AddedToken("<mask>", lstrip=True, special=True)}
        )
    pipeline = transformers.pipeline("fill-mask", model=model, tokenizer=tokens, device="cpu")
    ranked = pipeline(f"the plot is {tokens.mask_token} at all", top_k=100)
    starts = [(tokens.convert_ids_to_tokens(each["token"]), each["token_str"].strip()) for each in ranked]
    whole = [word for token, word in starts if word.isalnum() and (architecture == "bert" or token != word)]
    found = load_fill_model(pipeline).suggestions(TEXT, 12, 16)
    assert found == [word for word in whole if word != "thin"][:SUGGESTIONS] != []


def test_replacements_flip_what_no_deletion_can(tmp_path):
    model, tokens = task_zoo.build("bert", "ForMaskedLM")
    with torch.no_grad():
        model.cls.predictions.bias[tokens.convert_tokens_to_ids(["bad", "##s", "!", "[SEP]"])] += 50
    for part in (model, tokens):
        part.save_pretrained(tmp_path)
    before = copy.deepcopy(model.train().state_dict())
    classifier = whyword.load(
        lambda ts: [[t == "Bad plot.", t != "Bad plot."] for t in ts], classes=["a", "b"]
    )
    assert not whyword.flip(classifier, "Good plot.")
    for source in [tmp_path, (model, tokens), load_fill_model(str(tmp_path))]:
        flips = whyword.flip(classifier, "Good plot.", fill_model=source)
        assert [(flip.text, flip.edits, flip.shortest) for flip in flips] == [
            ("Bad plot.", ((0, 0, 4, "Bad"),), True)
        ]
        assert (flips.search.fill_calls, flips.search.replacements) == (2, 2 * SUGGESTIONS)
    assert model.training
    assert all(torch.equal(before[name], weight) for name, weight in model.state_dict().items())
    assert len(load_fill_model(tmp_path).suggestions("word " * 5000, 10_000, 10_004)) == SUGGESTIONS


def test_a_flip_that_outgrows_the_model_says_so():
    model, tokens = task_zoo.build("bert", "ForMaskedLM")
    fill = load_fill_model((model, tokens))
    assert all(new.isupper() or new.isdigit() for new in fill.suggestions("SO GOOD", 3, 7))
    model, tokens = zoo.build("bert", num_labels=2)
    tokens.model_max_length = 5
    with torch.no_grad():  # puts the boundary between the text and what is read of "zzqzzq b c"
        both = [zoo.stock_logits(model, tokens, text, truncation=True) for text in ("a b c", "zzqzzq b c")]
        model.classifier.bias -= sum(both) / 2
    longer = type("Longer", (type(fill),), {"suggestions": lambda *_: ["zzqzzq"]})(**vars(fill))
    flips = whyword.flip(whyword.load(model, tokens), "a b c", fill_model=longer, top=9)
    grown = [number for number, flip in enumerate(flips, 1) if "zzq" in flip.text]
    assert [message.split(":")[0] for message in flips.warnings] == [f"Flip {n}" for n in grown] != []
    assert all("truncated" in message for message in flips.warnings)


def test_a_fill_model_without_its_head_is_refused(tiny):
    with pytest.raises(InputError, match="not a trained masked language model"):
        whyword.flip(tiny, TEXT, fill_model=zoo.TINY_BERT)
    with pytest.raises(InputError, match="no masked language model with its tokenizer"):
        whyword.flip(tiny, TEXT, fill_model=zoo.build("bert"))


def test_a_caller_s_inference_mode_changes_nothing(tiny):
    with torch.inference_mode(), warnings.catch_warnings(action="error"):
        inside = whyword.flip(tiny, "a warm and funny film")
    assert inside == whyword.flip(tiny, "a warm and funny film")

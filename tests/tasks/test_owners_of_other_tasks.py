"""Classifiers, taggers, models that answer questions and functions agree with what their users run."""

import math

import pytest
import torch
import transformers
from owner_zoo import (
    CLASSES,
    DECODER,
    LONG,
    SIZES,
    TEXT,
    by_label,
    explain,
    finding_john,
    random_model,
    saved,
    teach,
    whole_words,
    without_context,
    word_pieces,
)
from refusals import refusal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from task_zoo import NLI, TAGS, build, labelled, span_log_probabilities
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import (
    AutoModel,
    AutoModelForQuestionAnswering,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    pipeline,
)
from zoo import TINY_BERT, assert_close, scores

import whyword

QUESTION = "Who made the music?"
PERSON = labelled({0: "O", 1: "B-PER"})


def focus_of(explanation):
    return explanation.text[slice(*explanation.focus)]


def finding_no_answer():
    tokenizer = word_pieces()
    model = random_model(AutoModelForQuestionAnswering, "bert", tokenizer, **SIZES)
    states = model.bert(**tokenizer(QUESTION, TEXT, return_tensors="pt"))[0][0]
    teach(model.qa_outputs, states, 8 * torch.eye(len(states))[:, [0, 0]] + torch.rand(len(states), 2))
    return model, tokenizer


def test_no_answer_is_explained_if_it_is_likelier_than_every_span(tmp_path):
    model, tokenizer = finding_no_answer()

    def log_probability(text):
        output = model(**(inputs := tokenizer(QUESTION, text, return_tensors="pt")))
        competing = [n == 0 or segment == 1 for n, segment in enumerate(inputs.sequence_ids())]
        return sum(each[0, competing].log_softmax(0)[0].item() for each in output[:2])

    classifier = whyword.load(model, tokenizer)
    ours = whyword.explain(classifier, TEXT, text_pair=QUESTION, method="occlusion:baseline=delete")
    assert ours.probabilities == {"no answer": pytest.approx(math.exp(log_probability(TEXT)))}
    assert (ours.answer, ours.focus, "Answer      no answer" in str(ours)) == (None, None, True)
    assert ours.units[0].score == pytest.approx(log_probability(TEXT) - log_probability(TEXT[4:]), abs=1e-4)
    assert whyword.explain(classifier, TEXT, text_pair=QUESTION, answer="warm").target == "warm"
    assert whyword.compare(classifier, explanations=[ours]).examples == 1
    assert whyword.flip(classifier, TEXT, text_pair=QUESTION)


def test_a_long_context_and_a_long_text_to_tag_are_read_in_windows_by_default():
    parts = finding_john(AutoModelForQuestionAnswering, "qa_outputs", [[0.0, 0.0], [9.0, 9.0]])
    assert explain(*parts, LONG, text_pair=QUESTION).answer == "John"
    model, tokenizer = finding_john(
        AutoModelForTokenClassification, "classifier", [[6.0, 0.0], [0.0, 6.0]], **PERSON
    )
    assert focus_of(explain(model, tokenizer, LONG)) == "John"
    assert "no entity" in " ".join(explain(model, tokenizer, LONG, long="truncate").warnings)


def test_the_windows_of_a_pipeline_with_a_stride_are_its_own():
    model, tokenizer = build("bert", "ForTokenClassification", **labelled(TAGS))
    tokenizer.model_max_length = 24
    pipe = pipeline("ner", model=model, tokenizer=tokenizer, aggregation_strategy="first", stride=4)
    entity = pipe(LONG)[-1]
    ours = explain(pipe, text=LONG, focus=(entity["start"], entity["end"]))
    window = [unit for unit in ours.units if unit.score is not None]
    assert (
        window[0].start
        == tokenizer(LONG, truncation=True, stride=4, return_overflowing_tokens=True)
        .encodings[-1]
        .offsets[1][0]
    )


@pytest.mark.parametrize(
    "text", ["we met Anna at the station", "we met Zoe at the station", "我们在北京见面"]
)
def test_a_tokenizer_that_takes_the_text_for_one_word(text):
    name = next(each for each in ("Anna", "Zoe", "北") if each in text)
    entries = [
        "<pad>",
        "</s>",
        "<unk>",
        "▁we",
        "▁met",
        "▁Anna",
        "▁Z",
        "▁",
        *map(chr, range(33, 127)),
        *"我们在北京见面",
    ]
    backend = Tokenizer(models.Unigram([(each, -1.0) for each in entries], 2))
    backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", unk_token="<unk>"
    )
    model = random_model(AutoModelForTokenClassification, "llama", tokenizer, **DECODER, **PERSON)
    inputs = tokenizer(text, return_tensors="pt")
    is_first = torch.arange(inputs["input_ids"].shape[1]) == inputs.char_to_token(text.index(name))
    teach(model.score, model.model(**inputs)[0][0], 6 * torch.eye(2)[is_first.long()])
    ours = explain(model, tokenizer, text)
    assert (focus_of(ours), ours.target) == (name, "B-PER")


@pytest.mark.parametrize("strategy", ["none", "simple", "first", "average", "max"])
def test_a_taggers_pipeline_chooses_the_entities_and_reads_their_tags(strategy):
    model, tokenizer = build("bert", "ForTokenClassification", **labelled(TAGS))
    text, settings = (
        "Unwatchable, overacted; by Zbigniew.",
        {"aggregation_strategy": strategy, "ignore_labels": ["O", "PER", "B-PER"]},
    )
    pipe = pipeline("ner", model=model, tokenizer=tokenizer, **settings)
    classifier = whyword.load(pipe)
    subjects = classifier.task.subjects(whyword.Example(text), None)
    assert [each.focus for each in subjects] == [(each["start"], each["end"]) for each in pipe(text)]
    if strategy in ("first", "average", "max"):
        (word,) = pipe("Zbigniew", ignore_labels=[])
        ours = whyword.explain(classifier, "Zbigniew", focus="Zbigniew")
        assert (max(ours.probabilities.values()), ours.method[:6]) == (
            pytest.approx(word["score"], abs=1e-6),
            "tested",
        )


class Pooled(torch.nn.Module):
    def __init__(self, tokenizer, pooling):
        super().__init__()
        self.body = without_context(random_model(AutoModel, "llama", tokenizer, **DECODER))
        self.head, self.pooling = torch.nn.Linear(32, 2), pooling

    def forward(self, input_ids, attention_mask):
        output = self.body(input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=True)
        states = output.hidden_states[-1] if self.pooling == "mean of hidden_states" else output[0]
        weights = attention_mask * attention_mask.cumsum(1) if self.pooling == "weighted" else attention_mask
        return self.head((states * weights[..., None]).sum(1) / weights.sum(1, keepdim=True))


@pytest.mark.parametrize("pooling", ["mean", "weighted", "mean of hidden_states"])
def test_the_default_method_follows_a_decoder_that_averages_its_states(pooling):
    model, text = Pooled(tokenizer := whole_words(), pooling).eval(), "warm story and then we went home"
    states = model.body(**tokenizer(text, return_tensors="pt"))[0][0]
    teach(model.head, states, torch.tensor([[8.0 * (word == "warm"), 0] for word in text.split()]))
    ours = explain(model, tokenizer, text, {"classes": CLASSES}, None)
    assert (ours.method[:6], scores(ours)[0] > 3 * abs(scores(ours)[1:]).max()) == ("tested", True)


def test_tiny_probabilities_keep_their_logarithms_and_zero_stays_below_them():
    weights = {"slow": -2.0, "warm": 3.0, "funny": 4.0}

    def confident(texts):
        log_odds = [40 + sum(weight for word, weight in weights.items() if word in text) for text in texts]
        return [[1 / (1 + math.exp(-each)), 1 / (1 + math.exp(each))] for each in log_odds]

    ours = explain(confident, load={"classes": CLASSES}, method=None)
    assert_close(scores(ours), [weights.get(unit.text, 0) for unit in ours.units], 1e-6)

    def underflowing(texts):
        return [[1.0, 0.0 if "warm" in text else 1e-40] for text in texts]

    assert (
        scores(explain(underflowing, text="warm day", load={"classes": CLASSES}, method="occlusion"))[0] > 0
    )


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_on_a_cpu_gives_the_scores_of_its_weights_in_float32(dtype, tmp_path):
    model = random_model(AutoModelForSequenceClassification, "bert", tokenizer := word_pieces(), **SIZES)
    model.classifier.weight.data /= 8  # a confident model, on which one word has little effect
    model.classifier.bias.data = torch.tensor([-4.0, 4.0])
    path, text = saved(model.to(dtype), tokenizer, tmp_path), TEXT.replace(",", "").replace(".", "")
    ids = tokenizer(text, return_tensors="pt")["input_ids"][0]
    rows = ids.repeat(len(ids) - 1, 1).fill_diagonal_(tokenizer.mask_token_id)
    rows[0] = ids
    wide = AutoModelForSequenceClassification.from_pretrained(path, dtype="float32")
    whole, *masked = wide(rows).logits.diff()[:, 0].tolist()
    live = whyword.load(model, tokenizer)
    for each in (
        whyword.load(path, device="cpu"),
        whyword.load(pipeline("text-classification", path, device="cpu")),
        live,
    ):
        ours = whyword.explain(each, text, method="occlusion:baseline=mask")
        assert_close(scores(ours), [whole - less for less in masked], 1e-3)
    model.classifier.bias.data *= -1
    assert (model.dtype, whyword.explain(live, text).target) == (dtype, "LABEL_0")


def test_a_models_own_labels_keep_their_outputs_in_any_order(run):
    expected = by_label(pipeline("text-classification", model=TINY_BERT))
    assert explain(TINY_BERT, load={"classes": ["positive", "negative"]}).probabilities == pytest.approx(
        expected, abs=1e-5
    )
    live = whyword.load(
        AutoModelForSequenceClassification.from_pretrained(TINY_BERT),
        word_pieces(),
        classes=["Positive", "Negative"],
    )
    assert live.labels == ("Negative", "Positive")
    status, _, err = run("explain", TEXT, "--model", TINY_BERT, "--class", "positive", "--class", "other")
    assert (status, "order negative, positive" in err) == (2, True)
    entailing = whyword.load(
        *build("bert", "ForSequenceClassification", **labelled(NLI)), classes=sorted(NLI.values())
    )
    assert (entailing.labels, entailing.task.name) == (tuple(NLI.values()), "text-classification")
    estimator = make_pipeline(CountVectorizer(), MultinomialNB()).fit(["warm", "slow"], CLASSES)
    assert explain(estimator, text="warm", load={"classes": CLASSES}).target == "good"


def test_an_adapters_problem_type_is_given_or_its_assumption_is_told(tmp_path, run):
    import peft

    tokenizer, labels, kind = word_pieces(), ["acting", "music", "plot"], "multi_label_classification"
    base = saved(random_model(AutoModel, "bert", tokenizer, **SIZES), tokenizer, tmp_path / "base")
    model = AutoModelForSequenceClassification.from_pretrained(
        base, problem_type=kind, **labelled(dict(enumerate(labels)))
    )
    adapted = peft.get_peft_model(
        model, peft.LoraConfig(task_type="SEQ_CLS", r=2, init_lora_weights=False)
    ).eval()
    expected = by_label(pipeline("text-classification", model=adapted, tokenizer=tokenizer))
    path = saved(adapted, tokenizer, tmp_path / "adapter")
    ours = explain(path, load={"classes": labels, "problem_type": kind})
    assert (ours.probabilities, ours.warnings) == (pytest.approx(expected, abs=1e-5), ())
    assert "takes a softmax. Give problem_type" in explain(path, load={"classes": labels}).warnings[0]
    assert (
        "Choose from: single_label"
        in run("explain", TEXT, "--model", path, "--problem-type", "multi_label")[2]
    )


@pytest.mark.parametrize(
    ("auto_class", "keywords"),
    [("ForCausalLM", {}), ("ForQuestionAnswering", {"text_pair": QUESTION}), ("ForTokenClassification", {})],
)
def test_a_token_outside_the_embedding_table_never_reaches_the_model(auto_class, keywords):
    model, tokenizer = build("gpt2", auto_class, num_labels=2)
    tokenizer.add_tokens(["zzyzx"])
    classifier, seen = whyword.load(model, tokenizer), [0]
    model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: seen.append(int(ids[0].max())))
    assert "no embedding for the token 'zzyzx'" in refusal(
        whyword.explain, classifier, "good zzyzx", **keywords
    )
    assert max(seen) < model.config.vocab_size


def test_a_pad_id_outside_the_embedding_table_is_not_looked_up():
    model, tokenizer = build("gpt2", "ForSequenceClassification", pad_token_id=9999)
    classifier, texts = whyword.load(model, tokenizer), [TEXT, TEXT[:-1]]
    assert whyword.predict(classifier, texts)[1] == pytest.approx(whyword.predict(classifier, texts[1:])[0])


def test_an_adapter_that_answers_questions_gets_the_inputs_that_peft_passes_on(tmp_path):
    import peft

    base = saved(*build("bert", "ForQuestionAnswering", num_labels=2), tmp_path / "base")
    settings = peft.LoraConfig(task_type="QUESTION_ANS", init_lora_weights=False)
    adapted, tokenizer = (
        peft.get_peft_model(AutoModelForQuestionAnswering.from_pretrained(base), settings).eval(),
        word_pieces(),
    )
    start = TEXT.index("warm")
    expected = span_log_probabilities(adapted, tokenizer, TEXT, QUESTION)[start, start + 4].item()
    for source in (adapted, saved(adapted, tokenizer, tmp_path / "adapter")):
        assert explain(source, tokenizer, text_pair=QUESTION, answer="warm").extra["score"] == pytest.approx(
            expected, abs=1e-4
        )

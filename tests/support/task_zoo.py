"""A tiny random model for each task, with an oracle that calls the model through transformers alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property

import torch
import transformers
import zoo

import whyword

TEXT, QUESTION, ANSWER = "the plot is thin at all", "is it good", "not bad"
PROMPT = "Review: {text}\nIt is"
CHAT = (
    "<s>{% for m in messages %}[{{ m.role }}]\n{{ m.content | trim }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}[assistant]\n{% endif %}"
)
NLI = {0: "contradiction", 1: "neutral", 2: "entailment"}
TAGS = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]))

_SETTINGS = {
    "bart": {"decoder_layers": 2, "decoder_attention_heads": 2, "encoder_ffn_dim": 24, "decoder_ffn_dim": 24}
    | {"decoder_start_token_id": 2, "scale_embedding": True},
    "t5": {
        "d_kv": 8,
        "d_ff": 24,
        "feed_forward_proj": "gated-gelu",
        "num_decoder_layers": 3,
        "decoder_start_token_id": 1,
    },
    "mistral": {"num_key_value_heads": 1, "sliding_window": 6},
}
_TOKENIZERS = {"bart": "bpe", "t5": "unigram", "mistral": "bos_unigram"}


def build(architecture, auto_class, chat=False, **settings):
    """Returns a model in float64, and its tokenizer."""
    tokens = zoo.tokenizer(_TOKENIZERS.get(architecture) or zoo.ARCHITECTURES[architecture][0])
    tokens.chat_template = CHAT if chat else None
    config = zoo.configured(architecture, tokens, **_SETTINGS.get(architecture, {}) | settings)
    return zoo.randomised(config, getattr(transformers, f"AutoModel{auto_class}")).double(), tokens


def labelled(id2label):
    return {
        "id2label": id2label,
        "label2id": {v: k for k, v in id2label.items()},
        "num_labels": len(id2label),
    }


@torch.no_grad()
def token_log_probabilities(model, tokens, prompt, answer, **options):
    """Returns the log-probability of each token of the answer, from one plain forward pass."""
    ids = tokens(prompt, return_tensors="pt", **options)["input_ids"]
    if model.config.is_encoder_decoder:
        labels = tokens(answer, return_tensors="pt")["input_ids"][:, :-1].contiguous()
        return model(input_ids=ids, labels=labels).logits[0].log_softmax(-1).gather(1, labels.T)[1:, 0]
    whole, count = tokens(prompt + answer, return_tensors="pt", **options)["input_ids"], ids.shape[1]
    return model(whole).logits[0, count - 1 : -1].log_softmax(-1).gather(1, whole[:, count:].T)[:, 0]


def generated(model, tokens, text, pair):
    prompt, space = f"Context: {text}\n\nQuestion: {pair}", "" if model.config.is_encoder_decoder else " "
    if tokens.chat_template:
        prompt = f"<s>[system]\nBe brief.</s>\n[user]\n{prompt.strip()}</s>\n[assistant]\n"
        return token_log_probabilities(model, tokens, prompt, ANSWER, add_special_tokens=False).sum()[None]
    return token_log_probabilities(model, tokens, prompt, space + ANSWER).sum()[None]


def prompted(classes):
    def oracle(model, tokens, text, pair):
        prompt, space = PROMPT.format(text=text), "" if model.config.is_encoder_decoder else " "
        return torch.stack([token_log_probabilities(model, tokens, prompt, space + c).sum() for c in classes])

    return oracle


def entailments(model, tokens, text, pair):
    hypotheses = [f"This example is {label}." for label in CLASSES]
    return torch.stack([zoo.stock_logits(model, tokens, text, each)[2] for each in hypotheses])


@torch.no_grad()
def span_log_probabilities(model, tokens, text, pair):
    """Returns the log-probability of each span of the context, by its (start, end) in characters."""
    inputs = tokens(pair, text, return_tensors="pt", return_offsets_mapping=True)
    offsets = inputs.pop("offset_mapping")[0].tolist()
    context = [i for i, segment in enumerate(inputs.sequence_ids()) if segment == 1]
    starts, ends = (each[0, [0, *context]].log_softmax(0)[1:] for each in model(**inputs)[:2])
    return {
        (offsets[context[i]][0], offsets[context[j]][1]): starts[i] + ends[j]
        for i in range(len(context))
        for j in range(i, len(context))
    }


def answered(model, tokens, text, pair):
    start = text.index("thin")
    return span_log_probabilities(model, tokens, text, pair)[start, start + 4][None]


@torch.no_grad()
def tagged(model, tokens, text, pair):
    inputs = tokens(text, return_tensors="pt")
    return model(**inputs).logits[0, inputs.char_to_token(text.index("thin"))]


@torch.no_grad()
def cosine(model, tokens, text, pair):
    means = [model(**tokens(each, return_tensors="pt"))[0].mean(dim=1) for each in (text, pair)]
    return torch.cosine_similarity(*means)


class CustomHead(torch.nn.Module):
    """Averages an encoder's states. Its parameters have other names than those of transformers."""

    def __init__(self, encoder):
        super().__init__()
        self.encoder, self.head = encoder, torch.nn.Linear(16, 3).double()
        torch.nn.init.normal_(self.head.weight, generator=torch.Generator().manual_seed(0))
        torch.nn.init.zeros_(self.head.bias)

    def forward(self, ids, mask):
        states = self.encoder(ids, attention_mask=mask).last_hidden_state
        return self.head((states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True))


@torch.no_grad()
def custom_logits(model, tokens, text, pair):
    inputs = tokens(text, return_tensors="pt")
    return model(inputs["input_ids"], inputs["attention_mask"])[0]


def custom():
    encoder, tokens = build("distilbert", "")
    return CustomHead(encoder).eval(), tokens


def black_box():
    model, tokens = build("bert", "ForSequenceClassification")
    return lambda texts: [zoo.stock_logits(model, tokens, text).softmax(0).tolist() for text in texts], None


def log_odds(function, tokens, text, pair):
    return torch.tensor(function([text])[0], dtype=torch.float64).logit()


@dataclass(frozen=True)
class Setup:
    build: Callable  # gives a new model and its tokenizer
    oracle: Callable  # (model, tokenizer, text, second text) -> logits
    options: dict = field(default_factory=dict)  # of load
    example: dict = field(default_factory=dict)  # the keywords of explain, but for the text
    refused: tuple = ()  # the methods that the model cannot serve

    @cached_property
    def parts(self):
        return self.build()

    @cached_property
    def classifier(self):
        return whyword.load(*self.build(), **self.options)

    def logits(self, text=TEXT, pair=None):
        return self.oracle(*self.parts, text, self.example.get("text_pair") if pair is None else pair)

    def explain(self, text=TEXT, **keywords):
        return whyword.explain(self.classifier, text, **self.example | keywords)


CLASSES = ["good", "not bad at all", "the plot"]
MAPS = ("attention", "attention_x_gradient", "attention_norm", "rollout", "attention_flow")
MAPS += ("chefer", "generic_attention")
# Each of these has the task of one other setup, and the kind of model of another.
CROSSINGS = "prompted t5", "bart zero-shot"
# These repeat the task of another setup.
VARIANTS = *CROSSINGS, "chat", "bart generation", "prompted with phrases", "t5 classifier"
_ASKED = {"text_pair": QUESTION, "answer": ANSWER}


def _classifier(model, tokens, text, pair):
    return zoo.stock_logits(model, tokens, text, pair)


def _prompted(architecture, auto_class, classes, refused):
    options = {"prompt": PROMPT, "classes": classes}
    return Setup(lambda: build(architecture, auto_class), prompted(classes), options, refused=refused)


@cache
def setups():
    seq2seq, causal, classifying = "ForSeq2SeqLM", "ForCausalLM", "ForSequenceClassification"
    return {
        "generation": Setup(lambda: build("gpt2", causal), generated, {}, _ASKED, ("chefer",)),
        "chat": Setup(
            lambda: build("llama", causal, chat=True), generated, {"system": "Be brief."}, _ASKED, ("chefer",)
        ),
        "t5 generation": Setup(lambda: build("t5", seq2seq), generated, {}, _ASKED, MAPS),
        "bart generation": Setup(lambda: build("bart", seq2seq), generated, {}, _ASKED, MAPS),
        "prompted": _prompted("gpt2", causal, ["good", "bad"], ("chefer",)),
        "prompted with phrases": _prompted("mistral", causal, CLASSES, ("chefer",)),
        "prompted t5": _prompted("t5", seq2seq, CLASSES, MAPS),
        "zero-shot": Setup(
            lambda: build("bert", classifying, **labelled(NLI)), entailments, {"classes": CLASSES}
        ),
        "bart zero-shot": Setup(
            lambda: build("bart", classifying, **labelled(NLI)), entailments, {"classes": CLASSES}, {}, MAPS
        ),
        "t5 classifier": Setup(
            lambda: build("t5", classifying), _classifier, {}, {"text_pair": QUESTION}, MAPS
        ),
        "question answering": Setup(
            lambda: build("bert", "ForQuestionAnswering", num_labels=2),
            answered,
            {},
            {"text_pair": QUESTION, "answer": "thin"},
            ("chefer",),
        ),
        "tagging": Setup(
            lambda: build("bert", "ForTokenClassification", **labelled(TAGS)), tagged, {}, {"focus": "thin"}
        ),
        "similarity": Setup(
            lambda: build("bert", ""),
            cosine,
            {"task": "sentence-similarity"},
            {"text_pair": QUESTION},
            ("chefer",),
        ),
        "module": Setup(custom, custom_logits, {"classes": ["a", "b", "c"]}, {}, ("chefer",)),
        "function": Setup(black_box, log_odds, {"classes": ["a", "b", "c"]}),
    }

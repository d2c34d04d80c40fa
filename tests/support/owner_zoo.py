"""Tiny models with the settings that their libraries follow, and results that never come from whyword."""

import torch
import transformers
import zoo
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    PreTrainedTokenizerFast,
)
from zoo import TINY_BERT

import whyword

TEXT = "The start is slow, but the story turns warm and funny."
OTHER = "A warm film with a good story."
CLASSES = ["good", "bad"]
SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "initializer_range": 0.3,
}
DECODER = SIZES | {"num_key_value_heads": 2, "bos_token_id": None, "eos_token_id": 1}
TURNS = "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}<|end|>{% endfor %}"


def word_pieces():
    return zoo.tokenizer("wordpiece")


def byte_pieces(template=None):
    """A byte-level tokenizer that knows a few whole words, each with and without a space before it."""
    words = f"{TEXT} {OTHER} good bad Verdict".replace(",", "").replace(".", "").split()
    special = ["<|pad|>", "<|end|>", "<|system|>", "<|user|>", "<|assistant|>"]
    entries = [
        *special,
        *sorted(pre_tokenizers.ByteLevel.alphabet()),
        *words,
        *(f"Ġ{word}" for word in words),
    ]
    backend = Tokenizer(
        models.BPE({each: n for n, each in enumerate(dict.fromkeys(entries))}, [], ignore_merges=True)
    )
    backend.pre_tokenizer, backend.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    backend.add_special_tokens(special)
    backend.add_tokens(["<think>", "</think>"])
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token=special[0], eos_token=special[1], chat_template=template
    )


def whole_words():
    """Every token is a whole word, so a random model's answer can be read. Stop strings need "abcdef"."""
    words = dict.fromkeys(
        ["<pad>", "</s>", "<unk>", *f"{TEXT} {OTHER} we saw it twice and then went home abcdef".split()]
    )
    backend = Tokenizer(
        models.WordLevel({f"{'▁' * (n > 2)}{word}": n for n, word in enumerate(words)}, "<unk>")
    )
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    )


def random_model(auto, family, tokenizer, **settings):
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        family, vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, **settings
    )
    return auto.from_config(config).eval()


def llama(tokenizer, **settings):
    return random_model(AutoModelForCausalLM, "llama", tokenizer, **DECODER, **settings)


def saved(model, tokenizer, folder):
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@torch.no_grad()
def without_context(model):
    """Makes each token's state depend on that token alone."""
    for name, weight in model.named_parameters():
        if any(part in name for part in ("position_embeddings", "attention.output.dense", "o_proj")):
            weight.zero_()
    return model


@torch.no_grad()
def teach(head, states, logits):
    """Sets a linear head so that it gives these logits for these states."""
    head.weight.copy_((torch.linalg.pinv(states, rtol=1e-4) @ logits).T)
    if head.bias is not None:
        head.bias.zero_()


@torch.no_grad()
def log_probability(model, tokenizer, prompt, answer):
    before, after = (tokenizer(each, add_special_tokens=False)["input_ids"] for each in (prompt, answer))
    rows = model(input_ids=torch.tensor([before + after])).logits[0, len(before) - 1 : -1].log_softmax(-1)
    return float(rows[range(len(after)), after].sum())


def class_probabilities(model, tokenizer, prompt):
    logits = torch.tensor([log_probability(model, tokenizer, prompt, label) for label in CLASSES])
    return dict(zip(CLASSES, logits.softmax(0).tolist(), strict=True))


def generated(model, tokenizer, **settings):
    inputs = tokenizer(TEXT, return_tensors="pt")
    row = model.generate(**inputs, do_sample=False, max_new_tokens=10, tokenizer=tokenizer, **settings)[0]
    return tokenizer.decode(row[inputs["input_ids"].shape[1] :], skip_special_tokens=True).strip()


def by_label(pipe, text=TEXT):
    return dict(sorted((each["label"], each["score"]) for each in pipe(text, top_k=None)))


def translator(**languages):
    letters = sorted(set(f"{TEXT}Un film drôle".replace(" ", "▁")))
    vocabulary = {each: n for n, each in enumerate(["<s>", "<pad>", "</s>", "<unk>", *letters])}
    tokenizer = transformers.NllbTokenizer(
        vocab=vocabulary, merges=[], extra_special_tokens=["eng_Latn", "fra_Latn"], **languages
    )
    sizes = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 32}.items()
    }
    return random_model(
        AutoModelForSeq2SeqLM, "m2m_100", tokenizer, d_model=32, init_std=0.3, **sizes
    ), tokenizer


@torch.no_grad()
def translation_log_probability(answer):
    """Of the answer's own tokens, which come after the language's token and before the end token."""
    model, tokenizer = translator(src_lang="eng_Latn", tgt_lang="fra_Latn")
    inputs = tokenizer(TEXT, text_target=answer, return_tensors="pt")
    return float(model(**inputs).logits[0].log_softmax(-1).gather(1, inputs["labels"].T)[1:-1].sum())


LONG = f"{' '.join([TEXT] * 4)} The music is by John."


def finding_john(auto, head, logits, **settings):
    """A model of 32 positions that picks out "John", wherever it stands."""
    tokenizer = AutoTokenizer.from_pretrained(TINY_BERT, model_max_length=32)
    model = without_context(
        random_model(auto, "bert", tokenizer, **SIZES, max_position_embeddings=32, **settings)
    )
    ids = tokenizer(f"{TEXT} The music is by John.", return_tensors="pt")["input_ids"]
    is_john = ids[0] == tokenizer.convert_tokens_to_ids("john")
    model.bert.embeddings.token_type_embeddings.weight.data.zero_()
    teach(getattr(model, head), model.bert(ids)[0][0], torch.tensor(logits)[is_john.long()])
    return model, tokenizer


def explain(model, tokenizer=None, text=TEXT, load=None, method="random", **keywords):
    return whyword.explain(whyword.load(model, tokenizer, **load or {}), text, method=method, **keywords)

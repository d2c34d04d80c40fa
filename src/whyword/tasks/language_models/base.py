"""What the tasks of a language model share: the log-probabilities of the tokens that follow a prompt.

A row holds the prompt and then the answer. An encoder-decoder gets the two as separate inputs.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.encoding import GIVEN, SCORED
from whyword.model.network.borrowing import frozen, precise, replacing_input
from whyword.model.network.gating import from_last_open
from whyword.model.network.stock import inputs_of
from whyword.model.requests import Batch
from whyword.model.task import Options, Owner, Results, Task
from whyword.model.tokens import Encoder, Token
from whyword.model.vocabulary import Vocabulary
from whyword.tasks.language_models.chat import Chat
from whyword.tasks.language_models.conversations import Writer
from whyword.tasks.language_models.decoding import REPEATABLE, Decoding
from whyword.tasks.language_models.prompts import Piece, Prompt, Tokens, user_message

_TOKENS_OF_A_PROBE = 3
_ONE_STEP = {
    "max_new_tokens": 1,
    "num_beams": 1,
    "use_cache": False,
    "output_logits": True,
    "return_dict_in_generate": True,
}
_WITHOUT_A_SYSTEM_ROLE = (
    "The chat template has no place for a system prompt, so it stands at the start of the user's message."
)


class LanguageModel(Task):
    reads_lists = True

    def __init__(self, model: Any, encoder: Encoder, options: Options) -> None:
        super().__init__(model, encoder, options)
        self.is_causal = not model.config.is_encoder_decoder
        settings, chat = options.pipeline or {}, None
        length = {"max_new_tokens": options.max_new_tokens} if options.max_new_tokens else {}
        self.decoding = Decoding(model, encoder, settings.get("generate", {}) | length)
        # A pipeline puts its prefix only before a plain string, to which it applies no chat template.
        self._prefix = settings.get("prefix", "")
        if encoder.tokenizer.chat_template and not self._prefix:
            chat = Chat(encoder.tokenizer, options.system, settings.get("chat", {}))
            if options.system is not None and not chat.has_system_role:
                self.warnings = [_WITHOUT_A_SYSTEM_ROLE]
        opening = self._prefix + ("" if options.system is None else f"{options.system}\n\n")
        adds_tokens = chat is None and settings.get("add_special_tokens", True)  # a template holds its own
        self.prompt = Prompt(encoder, options.prompt, chat, opening, adds_tokens, self.is_causal)
        # Read now, because a tokenizer without a target language takes the source's when it needs one.
        self._has_no_language = getattr(encoder.tokenizer, "tgt_lang", "") is None
        if options.prompt is not None and self.prompt.takes_a_pair:
            self.samples = [Example.of([*sample.texts, "Is it?"]) for sample in self.samples]
        if self.is_causal:
            self._require_no_look_ahead()

    @classmethod
    def auto_class(cls, config: Any) -> str:
        from transformers.models.auto import modeling_auto as known

        if set(config.architectures or ()) & set(known.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES.values()):
            return "AutoModelForImageTextToText"
        return "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"

    def identity(self) -> list[object]:
        settings = self.model.generation_config.to_diff_dict()
        public = {key: value for key, value in settings.items() if not key.startswith(("_", "transformers_"))}
        return [public, self._has_no_language or getattr(self.encoder.tokenizer, "tgt_lang", None)]

    def beside_owner(self, owner: Owner) -> Iterator[Results]:
        """Compares the first step's log-probabilities, the prompt's tokens, and a pipeline's short answer."""
        segments = self.samples[0].segments
        prompt, message = (
            self.prompt.tokenize(segments).prompt,
            user_message(self.prompt.template, segments)[0],
        )
        ids, tokenizer, chat = [token.id for token in prompt], self.encoder.tokenizer, self.prompt.chat
        inputs = inputs_of(self.model, self.encoder, [*prompt, Token(ids[0])])
        marks = torch.tensor([[0] * len(ids) + [SCORED]], device=inputs["input_ids"].device)
        ours = self.log_probabilities(inputs, Batch(inputs["input_ids"], None, torch.empty(0), marks=marks))
        logits = owner.model.generate(**self.decoding.keywords(ids) | _ONE_STEP).logits[0]
        yield Results("a log-probability", ours[0], precise(logits[0]).log_softmax(dim=-1), "generate")
        text, names = self.prompt.opening + message, tokenizer.convert_ids_to_tokens
        if owner.pipeline is not None:
            asked = chat.messages(message) if chat else text.removeprefix(self._prefix)
            (found,) = owner.pipeline(
                asked, max_new_tokens=_TOKENS_OF_A_PROBE, return_tensors=True, **REPEATABLE
            )
            made, _ = self.decoding.generate(ids, _TOKENS_OF_A_PROBE)
            yield Results(
                "the tokens", names(ids + made), names(found["generated_token_ids"]), "the pipeline"
            )
            return
        found = (
            tokenizer.apply_chat_template(chat.messages(message), add_generation_prompt=True)
            if chat
            else tokenizer(text)
        )
        yield Results("the prompt's tokens", names(ids), names(found["input_ids"]), "the tokenizer")

    def with_answer(self, example: Example, answer: str, write: Writer | None = None) -> Tokens:
        """Returns the tokens of the prompt, and those of an answer as the model would write it."""
        prompt, pieces, notes = self.prompt.tokenize(example.segments, answer, write)
        is_a_sample = example.answer is not None and example in self.samples
        needs_a_language = self._has_no_language and pieces and pieces[0].place is None and not is_a_sample
        if needs_a_language and self.decoding.setting("forced_bos_token_id") is None:
            raise InputError(
                "This model has no target language, so a given answer cannot be scored. Set the tokenizer's "
                "tgt_lang, or forced_bos_token_id in the generation config."
            )
        return Tokens(prompt, self.decoding.as_generated(pieces), notes)

    def require_room(self, example: Example, tokens: int) -> None:
        """Refuses a list that is too long. No system would shorten it by cutting its first segment."""
        if example.is_list and tokens > (most := self.encoder.max_tokens or tokens):
            raise InputError(
                f"The prompt and the answer need {tokens:,} tokens, of at most {most:,}. A list is never "
                "truncated, so leave out documents or earlier messages, or use a model that reads more."
            )

    def forward(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        """Returns the sum of the scored tokens' log-probabilities, (rows, 1), or else each token's."""
        assert batch.marks is not None
        rows, positions = (batch.marks == SCORED).nonzero().unbind(1)
        each = self.log_probabilities(inputs, batch).gather(1, batch.ids[rows, positions, None])
        if batch.is_by_token:
            return each.new_zeros(batch.ids.shape).index_put((rows, positions), each[:, 0])
        return (torch.arange(len(batch.ids), device=rows.device)[:, None] == rows).to(each) @ each

    def log_probabilities(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        """Returns the log-probabilities of the whole vocabulary at each scored token, (tokens, vocabulary).

        The output layer sees no other position, because a long prompt's logits would take gigabytes.
        """
        assert batch.marks is not None
        predicting = pad(batch.marks[:, 1:] == SCORED, (0, 1))
        if not self.is_causal:
            inputs, predicting = self._split(inputs, batch.marks)

        def only_predicting(hidden: Tensor) -> Tensor:
            if self.is_causal and batch.log_gates is not None:  # the prompt may end with the user's last word
                hidden = from_last_open(hidden, batch.log_gates[..., 1].exp().to(hidden.device))
            return hidden[predicting.to(hidden.device)][None]

        has_prefix = inputs["attention_mask"].shape != inputs["input_ids"].shape
        with replacing_input(self.model.get_output_embeddings(), only_predicting):
            logits = self.model(**inputs, use_cache=has_prefix, return_dict=True).logits
        return precise(logits[0]).log_softmax(dim=-1).to(batch.ids.device)

    def _split(self, inputs: dict[str, Any], marks: Tensor) -> tuple[dict[str, Any], Tensor]:
        """Hides the answer from the encoder, and gives it to the decoder. Also returns where it is scored."""
        ids, mask, in_answer = inputs["input_ids"], inputs["attention_mask"], marks > 0
        offsets = torch.arange(int(in_answer.sum(dim=1).max()), device=ids.device)
        positions = in_answer.int().argmax(dim=1, keepdim=True) + offsets
        answer, own_marks = (pad(each, (0, len(offsets))).gather(1, positions) for each in (ids, marks))
        self.encoder.require_embeddings([start := self.decoding.start_token()])
        decoder_ids = pad(answer[:, :-1], (1, 0), value=start)
        split = {"input_ids": ids, "attention_mask": mask * ~in_answer, "decoder_input_ids": decoder_ids}
        return split, own_marks == SCORED

    def _require_no_look_ahead(self) -> None:
        """A masked language model also loads as a decoder, but it would read the answer that it predicts."""
        ids = torch.tensor([[5, 6, 7], [5, 8, 9]], device=Vocabulary.of(self.model, self.encoder).device)
        with frozen(self.model), torch.no_grad():
            first, second = (self.model(input_ids=row[None], return_dict=True).logits[0, 0] for row in ids)
        if (first - second).abs().max() > max(1e-4, 4 * torch.finfo(first.dtype).eps) * first.abs().max():
            raise InputError(
                f"{type(self.model).__name__} reads the tokens that it is to predict, so it cannot answer. "
                "Use a decoder or an encoder-decoder."
            )


def answer_tokens(pieces: Sequence[Piece], focus: tuple[int, int] | None = None) -> list[Token]:
    """Marks an answer's tokens. Those in the focus are scored, or else all but an added start token."""
    scored = [
        place is not None and (focus is None or (place[0] < focus[1] and focus[0] < place[1]))
        for _, place in pieces
    ]
    if not any(scored):
        raise InputError("The tokenizer drops every character of the answer or its focus. Give another one.")
    return [
        Token(id_, mark=SCORED if counts else GIVEN) for (id_, _), counts in zip(pieces, scored, strict=True)
    ]

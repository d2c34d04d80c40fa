"""Any other model of sentence-transformers, such as static embeddings or ColBERT, as a function of texts."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from whyword.data.example import Example
from whyword.errors import InputError
from whyword.model.encoding import Encoded
from whyword.model.head import Head
from whyword.model.network.borrowing import frozen
from whyword.model.task import Options
from whyword.model.tokens import Long
from whyword.tasks.function import Function
from whyword.tasks.sentence_models.folders import quiet_library
from whyword.tasks.sentence_models.modules import kind_of
from whyword.tasks.sentence_models.tasks import described, similarities
from whyword.tasks.sentence_models.tokens import input_of, keywords_of
from whyword.tasks.similarity import Similarity, measure_key, two_texts
from whyword.text.units import UnitKind


@dataclass(frozen=True)
class _Scorer:
    library: Any

    def __call__(self, pairs: list[tuple[str, str]]) -> Tensor:
        with frozen(self.library), quiet_library():
            if not hasattr(self.library, "predict"):
                return similarities(self.library, pairs)
            activation = None if kind_of(self.library) == "regression" else nn.Identity()
            return torch.as_tensor(self.library.predict(pairs, activation_fn=activation))

    def state_dict(self) -> Any:
        return self.library.state_dict()


class PairFunction(Function):
    """A CrossEncoder that only its own `predict` can run."""

    model_kind = "CrossEncoder"
    takes = frozenset({"classes", "kind", "max_calls"})
    methods: tuple[str, ...] = ("predict",)

    def __init__(self, library: Any, options: Options, head: Head) -> None:
        self.model, self.options, self.head, self._library = _Scorer(library), options, head, library
        self._keywords = [keywords_of(library, name) for name in self.methods]

    def identity(self) -> list[object]:
        self.model([("a", "b")])  # the library fills in some of its settings on first use
        return described(self._library)

    def encode(self, example: Example, unit: UnitKind | None, long: Long) -> Encoded:
        texts, encoded = two_texts(self.texts_of(example)), super().encode(example, unit, long)
        inputs = [texts] if len(self.methods) == 1 else [[text] for text in texts]
        if not any(map(self._is_cut, inputs, self._keywords)):
            return encoded
        too_long = "A text reaches the limit in tokens at which sentence-transformers cuts it."
        if (long or self.long) != "truncate":
            raise InputError(f"{too_long} Shorten it, or set long to truncate.")
        warning = f"{too_long} It was truncated: the model never saw the words after that."
        return replace(encoded, warnings=(*encoded.warnings, warning), truncated=True)

    def _is_cut(self, texts: list[str], keywords: dict[str, Any]) -> bool:
        """Returns whether more words at either end would leave the library's tokens as they are."""

        def ids(strings: list[str]) -> object:
            features = self._library.preprocess([input_of(strings)], **keywords)
            return features["input_ids"].tolist() if "input_ids" in features else object()

        longer = ([form.format(text) for text in texts] for form in ("{} the", "the {}"))
        return any(ids(each) == ids(texts) for each in longer)


class SimilarityFunction(PairFunction):
    name = Similarity.name
    model_kind = Similarity.model_kind
    takes = frozenset({"max_calls"})
    methods = "encode_query", "encode_document"

    def encode(self, example: Example, unit: UnitKind | None, long: Long) -> Encoded:
        subject = measure_key(self._library.similarity_fn_name)
        return replace(super().encode(example, unit, long), subject=subject)

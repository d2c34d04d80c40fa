"""The tasks of an encoder and of a CrossEncoder whose first module is a transformers model."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from whyword.data.example import Example
from whyword.model.encoding import Tokenized
from whyword.model.network.owner import logits_for, probabilities_compared
from whyword.model.requests import Batch
from whyword.model.task import Options, Owner, Results
from whyword.model.tokens import Long, Reading, Token
from whyword.tasks.classification import TextClassification
from whyword.tasks.sentence_models.modules import Modules
from whyword.tasks.sentence_models.tokens import LibraryEncoder
from whyword.tasks.similarity import Similarity, two_texts

_MARKS = -1, -2  # of a query's tokens and of a document's


class LibrarySimilarity(Similarity):
    """The library's similarity of the first text as a query, and the second as a document."""

    model: Modules
    encoder: LibraryEncoder

    def __init__(self, model: Modules, encoder: LibraryEncoder, options: Options) -> None:
        super().__init__(model, encoder, options)
        self.measure = model.wrapped.similarity_fn_name

    def identity(self) -> list[object]:
        return [self.encoder.roles, described(self.model.wrapped)]

    def beside_owner(self, owner: Owner) -> Iterator[Results]:
        ours, (query, document) = logits_for(self, self.samples[0]), self.samples[0].texts
        yield Results("a similarity", ours, similarities(owner.model, [(query, document)]), "encode")

    def _read(self, text: str, segment: int, long: Long) -> tuple[list[Token], Reading]:
        tokens, reading = self.encoder.read_as(self.encoder.roles[segment], [text], [segment], long)
        return [token._replace(mark=_MARKS[segment]) for token in tokens], reading

    def _embedding(self, inputs: dict[str, Any], batch: Batch) -> Tensor:
        assert batch.marks is not None
        return self.model.embeddings(inputs, batch.marks[:, 0] == _MARKS[1])

    def _mean_similarity(self, left: Tensor, right: Tensor) -> Tensor:
        if self.measure in ("cosine", "dot"):  # the mean of products is the product of the means
            return super()._mean_similarity(left, right)
        pairs: Tensor = self.model.wrapped.similarity_pairwise(left[..., None, :], right[..., None, :, :])
        return pairs.mean(dim=(-2, -1))


class CrossEncoding(TextClassification):
    model_kind = "CrossEncoder"
    takes = frozenset({"classes", "kind"})
    samples = Similarity.samples
    encoder: LibraryEncoder

    def identity(self) -> list[object]:
        return [self.encoder.roles, isinstance(self.model, Modules) and described(self.model.wrapped)]

    def beside_owner(self, owner: Owner) -> Iterator[Results]:
        ours, pairs = logits_for(self, self.samples[0]), [self.samples[0].texts]
        theirs = owner.model.predict(pairs, convert_to_tensor=True, show_progress_bar=False).cpu()
        if type(owner.model.activation_fn) is nn.Identity:
            yield Results("a score", ours, theirs, "predict")
        else:
            yield probabilities_compared(self.head, ours, theirs, "predict")

    def tokenized(self, example: Example, texts: list[str], long: Long) -> Tokenized:
        tokens, reading = self.encoder.read_as(self.encoder.roles[0], two_texts(texts), (0, 1), long)
        return Tokenized(tokens, reading, self.head)


def similarities(library: Any, pairs: list[tuple[str, str]]) -> Tensor:
    queries, documents = (list(texts) for texts in zip(*pairs, strict=True))
    left = library.encode_query(queries, show_progress_bar=False)
    right = library.encode_document(documents, show_progress_bar=False)
    return torch.as_tensor(library.similarity_pairwise(left, right))


def described(library: Any) -> list[object]:
    """Returns the model's settings, as the library would save them."""
    settings = {key: value for key, value in library._get_model_config().items() if key != "__version__"}
    return [settings, [getattr(module, "get_config_dict", dict)() for module in library]]

"""Sets up the task of a sentence-transformers model, with gradients wherever its first module allows them."""

from dataclasses import replace
from typing import Any

from whyword.errors import InputError
from whyword.model.files.checkpoints import own_tokenizer
from whyword.model.head import Head, in_own_order
from whyword.model.network.checks import reporting_failures_of
from whyword.model.task import Options, Owner, Task
from whyword.tasks.sentence_models.black_box import PairFunction, SimilarityFunction
from whyword.tasks.sentence_models.folders import CROSS_ENCODER, ENCODER, quiet_library
from whyword.tasks.sentence_models.modules import Modules, kind_of, with_tokenizer
from whyword.tasks.sentence_models.tasks import CrossEncoding, LibrarySimilarity
from whyword.tasks.sentence_models.tokens import LibraryEncoder
from whyword.tasks.similarity import Similarity
from whyword.traits import CLASSIFICATION


def library_classes(model: object) -> set[str]:
    """Returns the names of the classes of sentence-transformers that the model is an instance of."""
    return {
        cls.__name__ for cls in type(model).__mro__ if cls.__module__.startswith("sentence_transformers.")
    }


def task_of_library(library: Any, tokenizer: Any, name: str | None, options: Options) -> tuple[Task, Owner]:
    is_cross_encoder = CROSS_ENCODER in library_classes(library)
    if name not in (None, CLASSIFICATION.name if is_cross_encoder else Similarity.name):
        raise InputError(f"A {type(library).__name__} cannot serve the task {name}. Drop task.")
    with reporting_failures_of(library), quiet_library():
        if not _reads_token_embeddings(library):
            return _as_function(library, tokenizer, options, is_cross_encoder), Owner(library)
        copied = own_tokenizer(library.tokenizer if tokenizer is None else tokenizer)
        copied.model_max_length = library.tokenizer.model_max_length
        view = with_tokenizer(library, copied)
        if not is_cross_encoder:
            LibrarySimilarity.require_use_for(**options.given())
            encoder = LibraryEncoder.of_library(view, SimilarityFunction.methods)
            return LibrarySimilarity(Modules(view, encoder.roles), encoder, options), Owner(view)
        CrossEncoding.require_use_for(**options.given())
        encoder, head = LibraryEncoder.of_library(view, PairFunction.methods), _head(library, options)
        # A lone classifier runs without the module around it, which lets it use the fast encoder.
        model = (
            view[0].model if len(view) == 1 and head.kind != "regression" else Modules(view, encoder.roles)
        )
        options = replace(options, classes=head.labels, kind=head.kind)
        return CrossEncoding(model, encoder, options), Owner(view)


def _reads_token_embeddings(library: Any) -> bool:
    """Returns whether the model begins with the stock module around a transformers model of text."""
    from sentence_transformers.base.modules import Transformer

    return (
        bool(library_classes(library) & {ENCODER, CROSS_ENCODER})
        and type(first := library[0]) is Transformer
        and first.backend == "torch"
        and first.processor is first.tokenizer
        and first.tokenizer.is_fast
    )


def _as_function(library: Any, tokenizer: Any, options: Options, is_cross_encoder: bool) -> Task:
    if tokenizer is not None:
        raise InputError(f"This {type(library).__name__} reads the texts itself. Drop tokenizer.")
    task = PairFunction if is_cross_encoder else SimilarityFunction
    task.require_use_for(**options.given())
    return task(library, options, _head(library, options) if is_cross_encoder else Similarity.head)


def _head(cross_encoder: Any, options: Options) -> Head:
    stored, count = Head.of(cross_encoder.config).labels, cross_encoder.num_labels
    stored = stored if len(stored) == count else tuple(f"LABEL_{index}" for index in range(count))
    return Head(in_own_order(options.classes or stored, stored), kind_of(cross_encoder))

"""Recognises a folder or repository of sentence-transformers, and has that library load it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download

from whyword.errors import InputError, first_line
from whyword.model.files.checkpoints import Source, quiet, read_json, refused_access

ENCODER, CROSS_ENCODER = "SentenceTransformer", "CrossEncoder"
_CLASSES = {name: name for name in (ENCODER, CROSS_ENCODER, "SparseEncoder", "MultiVectorEncoder")}
_CLASSES["ColBERT"] = "MultiVectorEncoder"


def saved_class(source: Source) -> str | None:
    """Returns the name of the library's class for a saved model, or None if it is a plain checkpoint."""
    if source.file("modules.json") is None:
        return CROSS_ENCODER if _names_an_activation(read_json(source, "config.json")) else None
    if source.file("config_setfit.json") or source.file("model_head.pkl"):
        raise InputError(
            f"{source.name!r} is a SetFit model, whose head is a pickle, and whyword runs no code from a "
            "model's files. Load it with SetFit, and pass its predict_proba with the classes."
        )
    kind = read_json(source, "config_sentence_transformers.json").get("model_type", ENCODER)
    if kind not in _CLASSES:
        raise InputError(
            f"{source.name!r} has the unknown model_type {kind!r:.60}. Pass a function that calls the model."
        )
    return _CLASSES[kind]


def read_saved(source: Source, kind: str, dtype: str, device: torch.device) -> Any:
    if find_spec("sentence_transformers") is None:
        raise InputError(
            f"{source.name!r} is a model of sentence-transformers, which is not installed. Install it with: "
            "pip install sentence-transformers"
        )
    import sentence_transformers

    try:
        with quiet(), quiet_library():
            location, revision = _location(source)
            model = getattr(sentence_transformers, kind)(
                location,
                device=str(device),
                revision=revision,
                local_files_only=Path(location).is_dir() and not _has_a_remote_base(Path(location)),
                trust_remote_code=False,
                model_kwargs={"dtype": dtype},
            )
    except Exception as error:  # each module has errors of its own
        raise refused_access(source, error) or InputError(
            f"sentence-transformers cannot load {source.name!r} ({first_line(error):.200}). Check its files. "
            "A model that brings its own code must be loaded in Python, and passed as it is."
        ) from error
    if (body := model.transformers_model) is None:
        return model if dtype == "auto" else model.to(getattr(torch, dtype))
    # transformers marks each weight that it has read from a file.
    unread = [name for name, each in body.named_parameters() if not hasattr(each, "_is_hf_initialized")]
    needless = ("pooler.",) if body.base_model is body else ()
    if missing := [name for name in unread if not name.startswith(needless) and ".lora_" not in name]:
        raise InputError(
            f"{source.name!r} has no weights for {', '.join(missing[:3])}, which would be random. Use a "
            "trained model."
        )
    return model


@contextmanager
def quiet_library() -> Iterator[None]:
    """Hides the library's notes, and the progress bars that it shows when they are on."""
    logger = logging.getLogger("sentence_transformers")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _location(source: Source) -> tuple[str, str | None]:
    """Returns a name and a revision for the library, which takes no subfolder of a repository."""
    if source.is_local or not source.subfolder:
        return source.location, source.revision
    folder = snapshot_download(source.name, revision=source.revision, allow_patterns=f"{source.subfolder}/*")
    return str(Path(folder, source.subfolder)), None


def _has_a_remote_base(folder: Path) -> bool:
    """Only an adapter needs the hub. For any other folder, the library would just send its path there."""
    return any(folder.glob("**/adapter_config.json"))


def _names_an_activation(config: dict[str, Any]) -> bool:
    """An older CrossEncoder is a plain classifier with an activation in its config, mostly the usual one."""
    path = (config.get("sentence_transformers") or {}).get("activation_fn")
    name = str(path or config.get("sbert_ce_default_activation_function") or "Identity").rpartition(".")[2]
    return name != "Identity" and not (name == "Sigmoid" and len(config.get("id2label") or ()) == 1)

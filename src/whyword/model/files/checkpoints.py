"""Reads a model and a tokenizer from the hub or a folder, and refuses what would load wrongly."""

import copy
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import regex
import transformers
from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError
from transformers.utils import logging
from transformers.utils.hub import cached_file

from whyword.errors import InputError, first_line, listed
from whyword.model.task import Task

_OTHER_FRAMEWORKS = {
    "tf_model.h5": "TensorFlow",
    "model.ckpt.index": "TensorFlow",
    "flax_model.msgpack": "Flax",
}
_CONVERT = (
    "transformers 5 reads only PyTorch weights. Convert them once under transformers 4, with "
    "from_pretrained(..., from_tf=True) or from_flax=True and then save_pretrained(folder)."
)
# Weights that a stock class rightly leaves out: a pooler, the heads of pre-training, and old buffers.
_NEEDLESS = regex.compile(
    r"(?:^|\.)(?:pooler|lm_head|cls|lm_predictions|mask_predictions|vocab_\w+|\w+_predictions|predictions)\."
    r"|(?:position_ids|token_type_ids|masked_bias|attn\.bias|inv_freq)$"
)


@dataclass(frozen=True)
class Source:
    """A repository on the hub or a folder, and which of its models is meant."""

    name: str
    revision: str | None = None
    subfolder: str | None = None

    def __post_init__(self) -> None:
        if self.revision is not None and self.is_local:
            raise InputError(f"{self.name!r} is a folder, and only the hub has revisions. Drop the revision.")

    @property
    def is_local(self) -> bool:
        return Path(self._expanded).is_dir()

    @property
    def location(self) -> str:
        return (
            str(Path(self._expanded, self.subfolder)) if self.subfolder and self.is_local else self._expanded
        )

    @property
    def keywords(self) -> dict[str, Any]:
        """What `from_pretrained` needs beside the location."""
        given = {} if self.is_local else {"revision": self.revision, "subfolder": self.subfolder}
        return {name: value for name, value in given.items() if value}

    def file(self, name: str) -> str | None:
        """Returns the path of one of the model's files, after any download, or None if it cannot be had."""
        try:
            return cached_file(self.location, name, **self.keywords)
        except (OSError, ValueError):
            return None

    @property
    def _expanded(self) -> str:
        return str(Path(self.name).expanduser()) if self.name.startswith("~/") else self.name


@contextmanager
def quiet() -> Iterator[None]:
    """Hides the load report and progress bar of transformers. Download bars stay."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda make, args, kwargs: make(*args, **{**kwargs, "disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


def read_json(source: Source, name: str) -> dict[str, Any]:
    """Returns the settings in one of the model's files, or none if it lacks that file."""
    path = source.file(name)
    try:
        return {} if path is None else dict(json.loads(Path(path).read_bytes()))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Cannot read the {name} of {source.name!r} ({first_line(error)}). Check it."
        ) from error


def read_model(source: Source, config: Any, task: type[Task], dtype: str) -> tuple[Any, list[str]]:
    """Returns a trained model for a task, and warnings. Refuses one that would have random weights."""
    model, missing, mismatched, unused = read_weights(
        source, task.auto_class(config), task.model_kind, config=config, dtype=dtype
    )
    if mismatched:
        raise InputError(
            f"The weights of {source.name!r} do not fit its config ({', '.join(mismatched[:3])}). "
            "Restore the config.json that was saved with them."
        )
    has_no_head = model.base_model is model  # then nothing reads its pooler
    require_trained(
        source, task, [name for name in missing if not (has_no_head and name.startswith("pooler."))]
    )
    warning = (
        f"{source.name!r} has weights that {type(model).__name__} never uses ({listed(unused, 3)}), so this "
        "may not be the model that was trained. If it had a class of its own, load it with that and pass "
        "the model."
    )
    return model, [warning] if unused else []


def require_trained(source: Source, task: type[Task], missing: Sequence[str]) -> None:
    if missing:
        raise InputError(
            f"{source.name!r} is not a trained {task.model_kind}: it has no weights for "
            f"{', '.join(missing[:3])}, so its classifier head would be random. Use a fine-tuned "
            f"{task.model_kind}, or name the task."
        )


def read_encoder(name: str, labels: Sequence[str], multi_label: bool, layers: int | None) -> Any:
    """Loads a model to fine-tune, in float32. It gets a new head, unless it has one of the right size."""
    if getattr(config := read_config(Source(name)), "is_encoder_decoder", False):
        raise InputError(f"{name!r} is an encoder-decoder, which whyword does not train. Use an encoder.")
    if layers is not None and layers > config.num_hidden_layers:
        raise InputError(f"{name!r} has only {config.num_hidden_layers} layers. Keep at most that many.")
    config.num_hidden_layers = layers or config.num_hidden_layers
    config.id2label = dict(enumerate(labels))
    config.label2id = {label: index for index, label in enumerate(labels)}
    config.problem_type = f"{'multi' if multi_label else 'single'}_label_classification"
    model, missing, mismatched, _ = read_weights(
        Source(name),
        "AutoModelForSequenceClassification",
        "sequence classifier",
        config=config,
        dtype="float32",
    )
    body = f"{model.base_model_prefix}."
    if lost := sorted(key for key in missing + mismatched if key.startswith(body) and "pooler" not in key):
        raise InputError(f"{name!r} has no fitting weights for {', '.join(lost[:3])}. Check its config.json.")
    return model


def read_weights(
    source: Source, auto_class: str, kind: str, **settings: Any
) -> tuple[Any, list[str], list[str], list[str]]:
    """Returns the model, and the names of the weights that are missing, of the wrong shape, and unused."""
    try:
        with quiet():
            model, report = getattr(transformers, auto_class).from_pretrained(
                source.location,
                output_loading_info=True,
                ignore_mismatched_sizes=True,
                trust_remote_code=False,
                **source.keywords,
                **settings,
            )
    except Exception as error:  # each weight format has errors of its own
        raise refused_access(source, error) or _unreadable_weights(source, kind, error) from error
    unused = sorted(key for key in report["unexpected_keys"] if not _NEEDLESS.search(key))
    return model, sorted(report["missing_keys"]), sorted(key for key, *_ in report["mismatched_keys"]), unused


def own_tokenizer(tokenizer: Any) -> Any:
    """Returns a checked tokenizer that whyword may change, from a source, a name or a live tokenizer."""
    if isinstance(tokenizer, Source | str | os.PathLike):
        tokenizer = _read_tokenizer(
            tokenizer if isinstance(tokenizer, Source) else Source(os.fspath(tokenizer))
        )
    elif isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
        tokenizer = copy.deepcopy(tokenizer)  # each call rewrites a tokenizer's truncation and padding
    else:
        raise InputError("A live model needs its transformers tokenizer: load(model, tokenizer=tokenizer).")
    if not getattr(tokenizer, "is_fast", False):
        raise InputError(
            f"{type(tokenizer).__name__} gives no character offsets, so scores cannot be tied to words. "
            "Use a model whose tokenizer has a tokenizer.json."
        )
    # Without its files, a tokenizer loads all the same, with its special tokens and at most a word mark.
    if len(tokenizer.get_vocab()) <= len(set(tokenizer.all_special_tokens)) + 1:
        raise InputError(
            f"The tokenizer of {tokenizer.name_or_path!r} has no vocabulary: its files are missing. "
            "Save it beside the model with tokenizer.save_pretrained(folder), or name another tokenizer."
        )
    return tokenizer


def _read_tokenizer(source: Source) -> Any:
    with quiet():
        try:
            config = read_config(source)
        except InputError:
            config = None  # a tokenizer can stand alone
        try:
            return transformers.AutoTokenizer.from_pretrained(
                source.location, config=config, trust_remote_code=False, **source.keywords
            )
        except Exception as error:  # the tokenizers library raises a bare Exception
            raise refused_access(source, error) or InputError(
                f"Cannot read the tokenizer of {source.name!r} ({first_line(error):.200}). "
                "Save it beside the model with tokenizer.save_pretrained(folder), or name another tokenizer."
            ) from error


@quiet()
def read_config(source: Source) -> Any:
    name, location, keywords = source.name, source.location, source.keywords
    path = Path(location)
    try:
        if not name or path.is_file():
            raise InputError(f"The model {name!r} is not a folder. Give the folder that holds config.json.")
        if source.is_local and not (path / "config.json").is_file():
            raise InputError(
                f"The folder {location!r} has no config.json. Give one that save_pretrained wrote."
            )
        if not path.exists() and (path.is_absolute() or name.startswith(".") or len(path.parts) > 2):
            raise InputError(f"The model folder {name!r} does not exist. Check the path.")
        settings, _ = transformers.PreTrainedConfig.get_config_dict(location, **keywords)
        if not settings:
            raise InputError(f"{name!r} has no config.json there. Check the name and the subfolder.")
        if "model_type" in settings:
            return transformers.AutoConfig.from_pretrained(location, trust_remote_code=False, **keywords)
        if not all(cls.startswith("Bert") for cls in settings.get("architectures") or ()):
            raise InputError(f"The config.json of {name!r} has no model_type. Add it.")
        # Only early BERT checkpoints lack it. Any other weights are refused, because their names differ.
        return transformers.BertConfig.from_pretrained(location, **keywords)
    except InputError:
        raise
    except Exception as error:  # the hub client's errors have no common base
        if isinstance(error, OSError) and not path.is_dir():
            raise refused_access(source, error) or InputError(
                f"Cannot find the model {name!r}: it is no folder here, and the Hugging Face hub did not "
                "give it. Check the name and the connection, and run `hf auth login` if it is private."
            ) from error
        raise InputError(
            f"Cannot read the config of {name!r} ({first_line(error):.200}). Check config.json. A model that "
            "brings its own code must be loaded in Python and passed as load(model, tokenizer=tokenizer)."
        ) from error


def refused_access(source: Source, error: BaseException | None) -> InputError | None:
    """Returns the error for a gated repository or an unknown revision, if that is among the causes."""
    if isinstance(error, GatedRepoError):
        return InputError(
            f"{source.name!r} is a gated repository. Accept its terms on its page, and run `hf auth login`."
        )
    if isinstance(error, RevisionNotFoundError):
        return InputError(f"{source.name!r} has no revision {source.revision!r}. Check its spelling.")
    return None if error is None else refused_access(source, error.__cause__)


def _unreadable_weights(source: Source, kind: str, error: Exception) -> InputError:
    name = source.name
    if isinstance(error, OSError) and "file named" in str(error):
        for file, framework in _OTHER_FRAMEWORKS.items():
            if Path(source.location, file).is_file():
                return InputError(f"{name!r} has only {framework} weights, and {_CONVERT}")
        return InputError(
            f"{name!r} has no model.safetensors or pytorch_model.bin. "
            f"If it has TensorFlow or Flax ones: {_CONVERT}"
        )
    return InputError(
        f"Cannot load {name!r} as a {kind} ({first_line(error):.200}). "
        "Check that it is one, and that its files are whole."
    )

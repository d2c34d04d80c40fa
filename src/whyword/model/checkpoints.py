"""Reads a model and a tokenizer from the hub or a folder, and refuses what would load wrongly."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from transformers.utils import logging

from whyword.errors import InputError, first_line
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


def read_model(name: str, config: Any, task: type[Task]) -> Any:
    """Loads a trained model for a task, and refuses one that would have random weights."""
    model, missing, mismatched = _read_weights(name, task.auto_class, task.model_kind, config=config)
    if mismatched:
        raise InputError(
            f"The weights of {name!r} do not fit its config ({', '.join(mismatched[:3])}). "
            "Restore the config.json that was saved with them."
        )
    if missing:
        raise InputError(
            f"{name!r} is not a trained {task.model_kind}: it has no weights for {', '.join(missing[:3])}, "
            f"so its classifier head would be random. Use a fine-tuned {task.model_kind}."
        )
    # These heads have the same names and shapes as a sequence classifier's, so their weights would load.
    for other in config.architectures or ():
        if other.endswith(("TokenClassification", "Choice")) and not other.endswith(task.class_endings):
            raise InputError(f"{name!r} is a {other}. Use a fine-tuned {task.model_kind}.")
    return model


def read_encoder(name: str, labels: Sequence[str], multi_label: bool, layers: int | None) -> Any:
    """Loads a model to fine-tune, in float32. It gets a new head, unless it has one of the right size."""
    refuse_encoder_decoder(config := read_config(name))
    if layers is not None and layers > config.num_hidden_layers:
        raise InputError(f"{name!r} has only {config.num_hidden_layers} layers. Keep at most that many.")
    config.num_hidden_layers = layers or config.num_hidden_layers
    config.id2label = dict(enumerate(labels))
    config.label2id = {label: index for index, label in enumerate(labels)}
    config.problem_type = f"{'multi' if multi_label else 'single'}_label_classification"
    model, missing, mismatched = _read_weights(
        name, "AutoModelForSequenceClassification", "sequence classifier", config=config, dtype="float32"
    )
    body = f"{model.base_model_prefix}."
    if lost := sorted(key for key in missing + mismatched if key.startswith(body) and "pooler" not in key):
        raise InputError(f"{name!r} has no fitting weights for {', '.join(lost[:3])}. Check its config.json.")
    return model


def _read_weights(name: str, auto_class: str, kind: str, **settings: Any) -> tuple[Any, list[str], list[str]]:
    """Returns the model, the names of the weights that the checkpoint lacks, and those of the wrong shape."""
    try:
        with quiet():
            model, report = getattr(transformers, auto_class).from_pretrained(
                _location(name),
                output_loading_info=True,
                ignore_mismatched_sizes=True,
                trust_remote_code=False,
                **settings,
            )
    except Exception as error:  # each weight format has errors of its own
        raise _unreadable_weights(name, kind, error) from error
    return model, sorted(report["missing_keys"]), sorted(key for key, *_ in report["mismatched_keys"])


def read_tokenizer(name: str) -> Any:
    with quiet():
        try:
            config = read_config(name)
        except InputError:
            config = None  # a tokenizer can stand alone
        try:
            return transformers.AutoTokenizer.from_pretrained(
                _location(name), config=config, trust_remote_code=False
            )
        except Exception as error:  # the tokenizers library raises a bare Exception
            raise InputError(
                f"Cannot read the tokenizer of {name!r} ({first_line(error):.200}). "
                "Save it beside the model with tokenizer.save_pretrained(folder), or name another tokenizer."
            ) from error


def refuse_encoder_decoder(config: Any) -> None:
    if getattr(config, "is_encoder_decoder", False):
        family = type(config).__name__.removesuffix("Config")
        raise InputError(
            f"{family} models are not supported: an encoder-decoder such as BART or T5 embeds the text "
            "twice. Use an encoder or a decoder classifier."
        )


def _location(name: str) -> str:
    return str(Path(name).expanduser()) if name.startswith("~/") else name


@quiet()
def read_config(name: str) -> Any:
    path = Path(_location(name))
    try:
        if not name or path.is_file():
            raise InputError(f"The model {name!r} is not a folder. Give the folder that holds config.json.")
        if path.is_dir() and not (path / "config.json").is_file():
            raise InputError(f"The folder {name!r} has no config.json. Give one that save_pretrained wrote.")
        if not path.exists() and (path.is_absolute() or name.startswith(".") or len(path.parts) > 2):
            raise InputError(f"The model folder {name!r} does not exist. Check the path.")
        settings, _ = transformers.PreTrainedConfig.get_config_dict(_location(name))
        if "model_type" in settings:
            return transformers.AutoConfig.from_pretrained(_location(name), trust_remote_code=False)
        if not all(cls.startswith("Bert") for cls in settings.get("architectures") or ()):
            raise InputError(f"The config.json of {name!r} has no model_type. Add it.")
        # Only early BERT checkpoints lack it. Any other weights are refused, because their names differ.
        return transformers.BertConfig.from_pretrained(_location(name))
    except InputError:
        raise
    except Exception as error:  # the hub client's errors have no common base
        if isinstance(error, OSError) and not path.is_dir():
            raise InputError(
                f"Cannot find the model {name!r}: it is no folder here, and the Hugging Face hub did not "
                "give it. Check the name and the connection, and run `hf auth login` if it is private."
            ) from error
        raise InputError(
            f"Cannot read the config of {name!r} ({first_line(error):.200}). Check config.json. A model that "
            "brings its own code must be loaded in Python and passed as load(model, tokenizer=tokenizer)."
        ) from error


def _unreadable_weights(name: str, kind: str, error: Exception) -> InputError:
    if isinstance(error, OSError) and "file named" in str(error):
        for file, framework in _OTHER_FRAMEWORKS.items():
            if Path(_location(name), file).is_file():
                return InputError(f"{name!r} has only {framework} weights, and {_CONVERT}")
        return InputError(
            f"{name!r} has no model.safetensors or pytorch_model.bin. "
            f"If it has TensorFlow or Flax ones: {_CONVERT}"
        )
    return InputError(
        f"Cannot load {name!r} as a {kind} ({first_line(error):.200}). "
        "Check that it is one, and that its files are whole."
    )

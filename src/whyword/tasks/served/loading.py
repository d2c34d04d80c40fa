"""Connects to a server, and gives its model a task and any stand-in."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from whyword.backends.server import Served, ServerModel
from whyword.errors import InputError, naming_in_errors
from whyword.model.classifier import Classifier
from whyword.model.task import Loaded, Options
from whyword.served.address import Address, is_address
from whyword.served.discovery import connect
from whyword.served.server import Server
from whyword.tasks.language_models.prompts import check_template
from whyword.tasks.served.classification import ServedClasses
from whyword.tasks.served.generation import ServedAnswer

_OFFERS = {
    "prompt_logprobs": "scores a given answer, by prompt_logprobs",
    "echo": "scores a given answer, by echo",
    "top_logprobs": "lists its likeliest tokens, by top_logprobs",
    "text": "is asked for text",
}


def from_server(
    address: Address, options: Options, others: Mapping[str, object], stand_in: Any, load: Callable[..., Any]
) -> Loaded:
    """`others` holds the keywords of `load` that only a local model has a use for."""
    kind = ServedClasses if options.classes else ServedAnswer
    kind.require_use_for(**others, **options.given())
    check_template(options.prompt)
    if options.classes and len(options.classes) < 2:
        raise InputError("A served model needs two classes or more. To explain one, give it as the answer.")
    server, plain, warnings = connect(address)
    if stand_in is not None:
        with naming_in_errors("The stand-in"):
            stand_in = _local_model(stand_in, options, load)
    elif plain and not options.classes:
        stand_in = _without_its_template(plain, options)
    task = kind(Served(server, stand_in), options)
    logging.getLogger("whyword").info("The served model %r %s.", server.model, _OFFERS[task.reads])
    return Loaded(task, None, address.url, warnings)


def _local_model(given: Any, options: Options, load: Callable[..., Classifier]) -> Classifier:
    asked = {name: getattr(options, name) for name in ("classes", "prompt", "system")}
    model = given if isinstance(given, Classifier) or is_address(given) else load(given, **asked)
    if is_address(model) or "tokens" not in model.offers or "system" not in model.task.takes:
        raise InputError("It must be a local language model. Give a hub name, a folder or a pipeline.")
    if differing := [name for name, value in asked.items() if getattr(model.task.options, name) != value]:
        raise InputError(f"It was loaded with another value for {differing[0]}. Give both models the same.")
    return model


def _without_its_template(plain: Server, options: Options) -> Classifier:
    """Returns a served model that proposes its own sources, with half of the calls."""
    half = options.max_calls and options.max_calls // 2
    task = ServedAnswer(Served(plain), replace(options, max_calls=half))
    task.flattens = True
    return ServerModel(Loaded(task, None, plain.model), False, None)

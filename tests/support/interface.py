"""Describes whyword's public interface as plain data. Run this file to print it as JSON for a new release."""

import dataclasses
import inspect
import json
import warnings
from pathlib import Path

import typer.main

import whyword
from whyword import specs
from whyword.cli import app
from whyword.methods import METHODS
from whyword.metrics import METRICS

TINY_BERT = Path(__file__).parents[1] / "fixtures" / "reference" / "tiny-bert"


def parameters(function):
    return [
        {"name": p.name, "kind": p.kind.name, "default": None if p.default is p.empty else repr(p.default)}
        for p in inspect.signature(function).parameters.values()
    ]


def members(instance):
    """Each public attribute: a method's parameters, or None for a value."""
    names = [name for name in dir(instance) if not name.startswith("_")]
    return {
        name: parameters(value) if inspect.ismethod(value := getattr(instance, name)) else None
        for name in names
    }


def flags(command, prefix="whyword"):
    """The arguments and flags of a command and of those below it."""
    found = {
        prefix: {
            (p.opts[0] if p.param_type_name == "option" else f"argument {position}"): {
                "required": p.required,
                "repeatable": bool(p.multiple or p.nargs == -1),
                "takes_value": not getattr(p, "is_flag", False),
                "default": None if p.default is None else str(p.default),
            }
            for position, p in enumerate(command.params)
        }
    }
    for name, below in getattr(command, "commands", {}).items():
        found |= flags(below, f"{prefix} {name}")
    return found


def options(registry):
    return {
        name: {
            option.name: {
                "default": str(option.default),
                "values": [
                    *option.words,
                    *map(str, dataclasses.astuple(option.bounds) if option.bounds else ()),
                ],
            }
            for option in specs.options(cls).values()
        }
        for name, cls in registry.items()
    }


def extension_points():
    """The members of the probe that a user's method gets, and of the case that a user's metric gets."""
    found = {}

    def method(probe, rng):
        found["probe"] = members(probe)
        return rng.random(len(probe.embeddings))

    def metric(case, scores):
        found["case"] = members(case)
        return 0

    with warnings.catch_warnings(action="ignore"):
        whyword.compare(whyword.load(TINY_BERT, device="cpu"), ["good"], methods=[method], metrics=[metric])
    return found


def interface():
    public = {name: getattr(whyword, name) for name in whyword.__all__}
    callables = {
        name: parameters(value)
        for name, value in public.items()
        if inspect.isfunction(value) or dataclasses.is_dataclass(value)
    }
    for name in ("Explanation", "Comparison"):
        for method in ("to_dict", "from_dict"):
            callables[f"{name}.{method}"] = parameters(getattr(public[name], method))
    return {
        "names": sorted(public),
        "callables": callables,
        "commands": flags(typer.main.get_command(app)),
        "methods": options(METHODS),
        "metrics": options(METRICS),
        **extension_points(),
    }


if __name__ == "__main__":
    print(json.dumps(interface(), indent=1))

"""Refuses a second value for a flag that takes one. The parser by itself would keep the last in silence."""

from collections.abc import Sequence
from typing import Any

from typer.core import TyperGroup, TyperOption

from whyword.errors import InputError


class SingleValueGroup(TyperGroup):
    """The top command, which checks the flags of every command below it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _refuse_repeats(self, args)
        return super().parse_args(ctx, args)


def _refuse_repeats(command: Any, arguments: Sequence[str]) -> None:
    given: dict[TyperOption, str] = {}
    words = iter(arguments)
    for word in words:
        if isinstance(command, TyperGroup):
            command = command.commands.get(word, command)
            continue
        if word == "--":  # only arguments follow
            return
        name, equals, attached = word.partition("=")
        flag = next((p for p in command.params if isinstance(p, TyperOption) and name in p.opts), None)
        if flag is None or flag.is_flag:
            continue
        value = attached if equals else next(words, None)
        if value is not None and not flag.multiple and given.setdefault(flag, value) != value:
            raise InputError(
                f"{name} takes one value, but was given {given[flag]!r:.100} and {value!r:.100}. "
                "Keep one, or run the command once for each."
            )

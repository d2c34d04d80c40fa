"""whyword's errors and warnings, and the wording that their messages share."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 30


class InputError(ValueError):
    """A model, text or setting that cannot be used. The message is one line: the cause, then the remedy."""


class UnsupportedError(InputError):
    """A method cannot serve a model, whatever the text."""

    def __init__(self, cause: str, remedy: str = "Use a gradient or perturbation method") -> None:
        super().__init__(f"The method cannot explain this model: {cause}. {remedy}.")
        self.cause, self.remedy = cause, remedy


class ExplanationWarning(UserWarning):
    """An explanation needs care, or a text among many failed. Its record holds the same message."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """Returns the error for a name that is not among `valid`, with the nearest ones."""
    choices = list(valid)
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = [repr(by_lower_case[match]) for match in get_close_matches(str(name).lower(), by_lower_case)]
    hint = f" Did you mean {' or '.join(nearest)}?" if nearest else ""
    listed = ", ".join(choices[:_MOST_LISTED])
    if len(choices) > _MOST_LISTED:
        listed += f" and {len(choices) - _MOST_LISTED} more"
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listed}.")


def first_line(error: BaseException) -> str:
    """Returns the first line of another library's message, to quote inside a one-line error."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(". ") if lines else type(error).__name__

"""whyword's errors and warnings, and the wording that their messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """A model, text or setting that cannot be used. The message is one line: the cause, then the remedy."""


class UnsupportedError(InputError):
    """A method cannot serve a model, whatever the text."""

    def __init__(self, cause: str, remedy: str | None = None) -> None:
        super().__init__(f"The method cannot explain this model: {cause}. {remedy or 'Use another one'}.")
        self.cause, self.remedy = cause, remedy


class ModelError(InputError):
    """The model's own code raised an exception."""

    def __init__(self, error: Exception, tokens: int) -> None:
        self.cause = f"{type(error).__name__}: {first_line(error):.200}"
        super().__init__(
            f"The model fails on a row of {tokens:,} tokens ({self.cause}). Try another text or method."
        )
        self.__cause__ = error


class CallError(InputError):
    """A call of a function or a server failed. The cause may be an outage, and no fault of the text."""


class OutageError(CallError):
    """A server answers no call at all, so the same text may well work later."""


class ExplanationWarning(UserWarning):
    """An explanation needs care, or a text among many failed. Its record holds the same message."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """Returns the error for a name that is not among `valid`, with the nearest ones."""
    choices = list(valid)
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = [repr(by_lower_case[match]) for match in get_close_matches(str(name).lower(), by_lower_case)]
    hint = f" Did you mean {' or '.join(nearest)}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listed(choices, 30)}.")


def listed(names: Iterable[str], most: int = 10) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def require_at_least(least: int, *, required: bool = False, **values: object) -> None:
    """Raises InputError unless each value is a whole number from `least` up, or None and not `required`."""
    for name, value in values.items():
        fits = not isinstance(value, bool) and isinstance(value, Integral) and int(value) >= least
        if not fits and (required or value is not None):
            raise InputError(f"The {name} must be a whole number of at least {least}, not {value!r}.")


@contextmanager
def naming_in_errors(place: str) -> Iterator[None]:
    """Puts the place, such as a file's name, in front of an InputError's message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


@contextmanager
def reporting_os_errors(action: str, path: object, remedy: str) -> Iterator[None]:
    """Turns the system's error, such as a full disk, into "Cannot `action` `path`: cause. `remedy`"."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or first_line(error)
        raise InputError(f"Cannot {action} {str(path)!r}: {cause}. {remedy}") from error


def first_line(error: BaseException) -> str:
    """Returns the first line of another library's message, to quote inside a one-line error."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(". ") if lines else type(error).__name__

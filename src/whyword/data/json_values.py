"""Converts a cell of any table or data frame to a value that JSON can hold."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

_MISSING_IN_PANDAS = "NAType", "NaTType"


def json_value(value: Any) -> Any:
    """Returns None for a missing value, an ISO string for a date, and a string for whatever JSON lacks.

    Of binary data, such as a picture beside the text, only the size is kept.
    """
    if value is None or type(value) in (str, int, bool):
        return value
    if type(value).__name__ in _MISSING_IN_PANDAS:
        return None
    if isinstance(value, np.datetime64 | np.timedelta64):  # in nanoseconds, `tolist` would give a number
        return None if np.isnat(value) else json_value(value.astype(f"{value.dtype.char}8[us]").item())
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, bytes | bytearray):
        return f"<{len(value):,} bytes>"
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(name): json_value(item) for name, item in value.items()}
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return [json_value(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(json_value, value), key=str)
    return json_value(value.tolist()) if hasattr(value, "tolist") else str(value)

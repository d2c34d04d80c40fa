"""Says which spellings of a label are the same label."""

import re
import unicodedata


def without_zero_decimals(label: str) -> str:
    """Returns `1` for `1.0`, which is how a data frame writes whole numbers in a column with gaps."""
    return whole[1] if (whole := re.fullmatch(r"(-?[0-9]+)\.0+", label)) else label


def label_key(label: str) -> str:
    """Returns one string for all spellings that differ in letter case, Unicode form or zero decimals."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", without_zero_decimals(label)).casefold())

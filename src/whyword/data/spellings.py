"""Says which spellings of a label are the same label."""

import re
import unicodedata
from decimal import Decimal


def without_zero_decimals(label: str) -> str:
    """Returns `1` for `1.0`, `1,0` and `1.0e+00`, as data frames and spreadsheets write a whole number."""
    if re.fullmatch(r"-?[0-9](\.[0-9]+)?[eE]\+0[0-9]", label) and Decimal(label) % 1 == 0:
        return str(int(Decimal(label)))
    return whole[1] if (whole := re.fullmatch(r"(-?[0-9]+)(\.0+|,00?)", label)) else label


def label_key(label: str) -> str:
    """Returns one string for all spellings that differ in letter case, Unicode form or zero decimals."""
    return unicodedata.normalize(
        "NFC", unicodedata.normalize("NFKD", without_zero_decimals(label)).casefold()
    )

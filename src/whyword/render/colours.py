"""The colours of scores."""

from whyword.records.explanation import Explanation
from whyword.records.method_specs import output_of

# A step of 0.2 in log-odds moves an even chance by 0.05.
_WEAK_LOG_ODDS, _WEAK_SHARE = 0.2, 0.05

# Blue and orange differ under each common colour blindness, and black text is legible on both.
FOR, AGAINST, UNSIGNED = (74, 160, 230), (245, 147, 48), (160, 160, 160)
UNSEEN = "#6e6e6e"
# Each colour of a page in the light and the dark theme. The theme's text is legible on all of them.
THEMED = {
    "paper": ((255, 255, 255), (21, 23, 27)),
    "for": (FOR, (24, 104, 178)),
    "against": (AGAINST, (164, 80, 8)),
    "unsigned": (UNSIGNED, (100, 102, 106)),
    "truth": ((92, 196, 160), (20, 115, 85)),
}


def tint(strength: float, signed: bool = True, name: str = "", dark: bool = False) -> str:
    """Returns the hex colour for a strength from -1 to 1. `name` picks another of the `THEMED` colours."""
    side = "unsigned" if not signed else "for" if strength > 0 else "against"
    channels = zip(THEMED["paper"][dark], THEMED[name or side][dark], strict=True)
    return "#" + "".join(f"{round(paper + (full - paper) * abs(strength)):02x}" for paper, full in channels)


def least_full_score(spec: str, explanation: Explanation) -> float:
    """Returns the size below which a method's score is weak, and so never gets the full colour.

    It is 0 for a method whose scores have no known unit.
    """
    if (output := output_of(spec)) is None:
        return 0
    if output == "probability":
        return _WEAK_SHARE
    values = explanation.probabilities
    is_a_lone_value = len(values) == 1 and explanation.score is None and not explanation.traits.answers
    if is_a_lone_value or not all(0 <= value <= 1 for value in values.values()):  # as a regression gives
        return _WEAK_SHARE * max(map(abs, values.values()))
    return _WEAK_LOG_ODDS


def themed_tint(strength: float, signed: bool = True, name: str = "") -> str:
    """Returns a CSS colour that follows the page's theme."""
    return f"light-dark({tint(strength, signed, name)}, {tint(strength, signed, name, dark=True)})"

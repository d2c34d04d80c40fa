"""The colours of scores."""

Colour = tuple[int, int, int]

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


def tint(strength: float, signed: bool = True) -> str:
    """Returns the hex colour for a strength from -1 to 1. Zero is white."""
    return _mixed(THEMED["paper"][0], THEMED[_side(strength, signed)][0], abs(strength))


def themed_tint(strength: float, signed: bool = True, name: str = "") -> str:
    """Returns a CSS colour that follows the page's theme. `name` picks another of the `THEMED` colours."""
    pairs = zip(THEMED["paper"], THEMED[name or _side(strength, signed)], strict=True)
    return f"light-dark({', '.join(_mixed(paper, full, abs(strength)) for paper, full in pairs)})"


def _side(strength: float, signed: bool) -> str:
    return "unsigned" if not signed else "for" if strength > 0 else "against"


def _mixed(paper: Colour, full: Colour, share: float) -> str:
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in zip(paper, full, strict=True))

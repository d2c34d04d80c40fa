"""The colours of scores."""

# Blue and orange differ under each common colour blindness, and black text is legible on both.
FOR, AGAINST, UNSIGNED = (74, 160, 230), (245, 147, 48), (160, 160, 160)
UNSEEN = "#6e6e6e"


def tint(strength: float, signed: bool = True) -> str:
    """Returns the hex colour for a strength from -1 to 1. Zero is white."""
    full = UNSIGNED if not signed else FOR if strength > 0 else AGAINST
    return "#" + "".join(f"{round(255 + (channel - 255) * abs(strength)):02x}" for channel in full)

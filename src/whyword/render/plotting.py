"""Creates and saves Matplotlib figures. Matplotlib is an extra, so it is imported on first use."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from whyword.errors import InputError
from whyword.render import SIGNATURE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = {
    "font.size": 8,
    "text.parse_math": False,
    "svg.hashsalt": "whyword",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def require_matplotlib() -> None:
    if find_spec("matplotlib") is None:
        raise InputError("Figures need Matplotlib. Install it with: pip install matplotlib")


@contextmanager
def new_figure(style: Mapping[str, Any] = {}, **options: Any) -> Iterator["Figure"]:
    """Yields an empty figure. Draw and save it inside the block, where whyword's style applies."""
    require_matplotlib()
    import matplotlib.style
    from matplotlib.figure import Figure

    with matplotlib.style.context(["default", {**_STYLE, **style}]):
        yield Figure(**options)


def image_bytes(figure: "Figure", image_format: str, dpi: int) -> bytes:
    """Returns the figure as a "png" or "svg" file with whyword's signature."""
    file = io.BytesIO()
    metadata = {"Software": SIGNATURE} if image_format == "png" else {"Creator": SIGNATURE, "Date": None}
    figure.savefig(file, format=image_format, dpi=dpi, metadata=metadata)
    return file.getvalue()

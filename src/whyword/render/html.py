"""The Jinja environment that every page shares."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from whyword.render.explanation.view import SIGNATURE, UNSEEN, number, safe, tint

TEMPLATES = Environment(
    loader=PackageLoader("whyword.render"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(number=number, printable=safe)
TEMPLATES.globals.update(tint=tint, UNSEEN=UNSEEN, SIGNATURE=SIGNATURE)


def script(name: str) -> dict[str, str]:
    """For a template: a script's text, and the hash by which the page's policy allows it and no other."""
    text = files("whyword.render").joinpath(f"templates/{name}").read_text(encoding="utf-8")
    return {"script": text, "script_hash": base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}

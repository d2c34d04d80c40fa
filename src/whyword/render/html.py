"""Fills the HTML templates. Jinja is imported on first use."""

import base64
import hashlib
from functools import cache
from typing import TYPE_CHECKING, Any

import regex

from whyword.render import SIGNATURE
from whyword.render.colours import AGAINST, FOR, UNSEEN, UNSIGNED, tint
from whyword.render.formatting import (
    LONGEST_LISTED,
    MOST_LISTED,
    counted,
    number,
    one_line,
    printable,
    shortened,
)

if TYPE_CHECKING:
    from jinja2 import Environment


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def inline_styles(html: str, page: str) -> str:
    """Copies the stylesheet's `.class` rules into style attributes, because notebooks strip stylesheets."""
    rules = regex.findall(r"(?m)^(\.[\w-]+(?:, \.[\w-]+)*) \{ (.*) \}$", fill("style.css", page=page))

    def styled(match: regex.Match[str]) -> str:
        classes = {f".{name}" for name in match[1].split()}
        style = "".join(body for selectors, body in rules if classes.intersection(selectors.split(", ")))
        return f'class="{match[1]}" style="{style}{match[2] or ""}"'

    # Users' text cannot match, because its quotation marks are escaped.
    return regex.sub(r'class="([^"]*)"(?: style="([^"]*)")?', styled, html)


def _sha256(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("whyword", "render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        number=number,
        one_line=one_line,
        printable=printable,
        shortened=shortened,
        sha256=_sha256,
    )
    environment.globals.update(tint=tint, UNSEEN=UNSEEN, SIGNATURE=SIGNATURE)
    environment.globals.update(MOST_LISTED=MOST_LISTED, LONGEST_LISTED=LONGEST_LISTED)
    environment.globals["COLOURS"] = {"for": FOR, "against": AGAINST, "unsigned": UNSIGNED}
    environment.globals["layout"] = environment.get_template("layout.html").module
    return environment

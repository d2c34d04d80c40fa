"""Fills the HTML templates. Jinja is imported on first use."""

import base64
import hashlib
from functools import cache
from inspect import getmembers, isfunction
from typing import TYPE_CHECKING, Any

import regex

from whyword.defaults import MOST_LISTED
from whyword.render import SIGNATURE, formatting, glossary
from whyword.render.colours import THEMED, themed_tint
from whyword.render.explanation import citations, pairs, trace, transcript
from whyword.render.explanation.captions import SEPARATE_SCALES
from whyword.render.formatting import LONGEST_LISTED
from whyword.render.marks import answer_cuts

if TYPE_CHECKING:
    from jinja2 import Environment

LONG_TEXT = 40  # a text of more units has its strongest words above it


def fill(template: str, folder: str = "render", /, **values: Any) -> str:
    """Fills a template from one of the package's folders. It can use those of `render`."""
    return _environment(folder).get_template(template).render(values)


def macro(template: str, name: str, *arguments: Any) -> str:
    """Calls a macro of one of `render`'s templates."""
    return str(getattr(_environment("render").get_template(template).module, name)(*arguments))


def notebook(kind: str, **values: Any) -> str:
    """Fills the notebook template of a kind of record.

    The stylesheet's `.class` rules are copied into style attributes, because notebooks strip stylesheets.
    The colours follow the notebook's `color-scheme`. An untrusted notebook drops every declaration with
    `light-dark`, so each comes after a copy with the light colour alone.
    """
    sheet = fill("style.css", page=kind)
    rules = regex.findall(r"(?m)^(\.[\w-]+(?:, \.[\w-]+)*) \{ (.*) \}$", sheet)
    variables = dict(regex.findall(r"(?m)^  (--[\w-]+): (.*);$", sheet))

    def with_light_copy(declaration: regex.Match[str]) -> str:
        return regex.sub(r"light-dark\((#\w+), #\w+\)", r"\1", declaration[0]) + ";" + declaration[0]

    def styled(match: regex.Match[str]) -> str:
        classes = {f".{name}" for name in match[1].split()}
        style = "".join(body for selectors, body in rules if classes.intersection(selectors.split(", ")))
        style = regex.sub(r"var\((--[\w-]+)\)", lambda name: variables[name[1]], style + (match[2] or ""))
        style = regex.sub(r"[\w-]+:[^;]*light-dark[^;]*", with_light_copy, style)
        return f'class="{match[1]}" style="{style}"'

    # Users' text cannot match, because its quotation marks are escaped.
    return regex.sub(r'class="([^"]*)"(?: style="([^"]*)")?', styled, fill(f"{kind}/notebook.html", **values))


def _sha256(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


@cache
def _environment(folder: str) -> "Environment":
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=ChoiceLoader([PackageLoader("whyword", each) for each in (folder, "render")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(getmembers(formatting, isfunction), sha256=_sha256)
    environment.globals.update(tint=themed_tint, COLOURS=THEMED, SIGNATURE=SIGNATURE)
    environment.globals.update(MOST_LISTED=MOST_LISTED, LONGEST_LISTED=LONGEST_LISTED, LONG_TEXT=LONG_TEXT)
    environment.globals.update(
        SEPARATE_SCALES=SEPARATE_SCALES, glossary=glossary, pairing=pairs, tracing=trace
    )
    environment.globals.update(citing=citations, transcript=transcript, answer_cuts=answer_cuts)
    environment.globals["layout"] = environment.get_template("layout.html").module
    return environment

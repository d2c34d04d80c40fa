"""Turns a comparison's verdicts into what to do next: the method to use, its cost and its command."""

import shlex
from typing import NamedTuple

from whyword.defaults import MODEL
from whyword.render.comparison.view import BEST, CHANCE, CHEAPEST, Method, Report, Row, Section
from whyword.render.formatting import printable
from whyword.render.method_notes import DERIVED_FROM_LRP, DESCRIPTIONS, name_of, patent_notice
from whyword.text.segments import texts_in
from whyword.traits import CLASSIFICATION

_SAME_FLAGS = "Add the flags that you gave compare for the model or the unit, if any."


class Advice(NamedTuple):
    headline: str
    reason: str
    cost: str = ""
    command: str = ""  # quoted for a POSIX shell
    about_command: str = ""
    patent: str = ""


def advice(report: Report) -> Advice | None:
    """Follows the verdict on faithfulness, or else the other one. Without a ranking, there is none."""
    ranked = [section for section in report.sections if section.ranking]
    for section in ranked:
        if best := _marked(section, BEST):
            return _recommending(report, section, _marked(section, CHEAPEST) or best, best)
    if not ranked:
        return None
    return Advice(
        "No method can be recommended yet.",
        "These examples do not show that any method beats random. Run compare again on more of them. "
        "A hundred is a good start.",
    )


def _marked(section: Section, mark: str) -> Row | None:
    return next((row for row in section.rows if mark in row.marks), None)


def _recommending(report: Report, section: Section, chosen: Row, best: Row) -> Advice:
    method, quality = chosen.method, section.title.lower()
    reason = f"It scores highest on {quality} here."
    if chosen is not best:
        reason = f"It is the cheapest of the methods that tie for the best {quality} here."
    if description := DESCRIPTIONS.get(name_of(method.spec)):
        reason += f" A word's score is {description}."
    cost = "Its cost was not recorded."
    if method.passes is not None:
        cost = f"One example costs {_cost(method)}."
    if chosen is not best and best.method.passes is not None:
        cost += f" The top scorer, {best.method.label}, costs {_cost(best.method)}."
    command = _command(report, method)
    about = _SAME_FLAGS if command else ""
    return Advice(f"Use {method.label}.", reason, cost, command, about, _patent(report, section, chosen))


def _cost(method: Method) -> str:
    passes, seconds = method.costs
    time = f" and {seconds} seconds" if method.seconds else ""
    return f"{passes} {'pass' if passes == '1' else 'passes'}{time}"


def _command(report: Report, method: Method) -> str:
    """Returns nothing for a user's own method, which the command line cannot name."""
    comparison, traits = report.comparison, report.traits
    # A key is the spec as it was typed, unless a protocol or saved explanations named the method.
    is_typed = name_of(method.key) == name_of(method.spec) and " " not in method.key
    words = ["whyword", "explain"]
    if comparison.model != MODEL:
        words += ["--model", comparison.model or "YOUR_MODEL"]
    if traits is not CLASSIFICATION:
        words += ["--task", traits.name]
    words += ["--method", method.key if is_typed else method.spec]
    words.append("Your context" if traits.answers else "Your text")
    if any(any(texts_in(detail)[1:]) for detail in comparison.details):
        words += ["--pair", f"Your {traits.segment_names[1]}"]
    command = shlex.join(words)
    return command if name_of(method.spec) in DESCRIPTIONS and printable(command) == command else ""


def _patent(report: Report, section: Section, chosen: Row) -> str:
    """Gives the notice for the methods that lead a verdict, and a way around it if it concerns the chosen."""
    notice = patent_notice(row.method.spec for each in report.sections for row in each.rows if row.leads)
    if name_of(chosen.method.spec) not in DERIVED_FROM_LRP:
        return notice
    excluded = {*DERIVED_FROM_LRP, "random"}
    for row in section.ranking:
        if name_of(row.method.spec) not in excluded and CHANCE not in row.marks:
            return f"{notice} The best method here without this notice is {row.method.label}."
    return notice

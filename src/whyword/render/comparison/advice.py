"""Turns a comparison's verdicts into what to do next: the method to use, its cost and its command."""

import shlex
from typing import NamedTuple

from whyword.defaults import MODEL
from whyword.records.method_specs import name_of
from whyword.render.comparison.view import BEST, CHANCE, CHEAPEST, ComparedMethod, Report, Scoreboard
from whyword.render.formatting import printable
from whyword.render.method_notes import DERIVED_FROM_LRP, DESCRIPTIONS, patent_notice
from whyword.text.segments import texts_in

SAME_FLAGS = "Add the flags that you gave compare for the model or the unit, if any."


class Advice(NamedTuple):
    headline: str
    reason: str
    cost: str = ""
    command: str = ""  # quoted for a POSIX shell
    patent: str = ""


def advice(report: Report) -> Advice | None:
    """Follows the verdict on faithfulness, or else the other one. Without a ranking, there is none."""
    ranked = [section for section in report.sections if section.ranking]
    for section in ranked:
        marked = {mark: row.method for row in section.rows for mark in row.marks}
        if BEST in marked:
            return _recommending(report, section, marked.get(CHEAPEST, marked[BEST]), marked[BEST])
    if not ranked:
        return None
    return Advice(
        "No method can be recommended yet.",
        "These examples do not show that any method beats random. Run compare again on more of them. "
        "A hundred is a good start.",
    )


def _recommending(report: Report, board: Scoreboard, method: ComparedMethod, best: ComparedMethod) -> Advice:
    quality = board.title.lower()
    reason = f"It scores highest on {quality} here."
    if method is not best:
        reason = f"It is the cheapest of the methods that tie for the best {quality} here."
    if description := DESCRIPTIONS.get(name_of(method.spec)):
        reason += f" A word's score is {description}."
    cost = "Its cost was not recorded." if method.passes is None else f"One example costs {_cost(method)}."
    if method is not best and best.passes is not None:
        cost += f" The top scorer, {best.label}, costs {_cost(best)}."
    return Advice(
        f"Use {method.label}.", reason, cost, _command(report, method), _patent(report, board, method)
    )


def _cost(method: ComparedMethod) -> str:
    passes, seconds = method.costs
    time = f" and {seconds} seconds" if method.seconds else ""
    return f"{passes} {'pass' if passes == '1' else 'passes'}{time}"


def _command(report: Report, method: ComparedMethod) -> str:
    """Returns nothing for a user's own method, which the command line cannot name."""
    comparison, traits = report.comparison, report.traits
    # A key is the spec as it was typed, unless a protocol or saved explanations named the method.
    is_typed = name_of(method.key) == name_of(method.spec) and " " not in method.key
    words = ["whyword", "explain"]
    if comparison.model != MODEL:
        words += ["--model", comparison.model or "YOUR_MODEL"]
    if not traits.is_implied:
        words += ["--task", traits.name]
    words += ["--method", method.key if is_typed else method.spec]
    words.append("Your context" if traits.answers else "Your text")
    if any(any(texts_in(detail)[1:]) for detail in comparison.details):
        words += ["--pair", f"Your {traits.segment_names[1]}"]
    command = shlex.join(words)
    return command if name_of(method.spec) in DESCRIPTIONS and printable(command) == command else ""


def _patent(report: Report, section: Scoreboard, chosen: ComparedMethod) -> str:
    """Gives the notice for the methods that lead a verdict, and a way around it if it concerns the chosen."""
    notice = patent_notice(row.method.spec for each in report.sections for row in each.rows if row.leads)
    if name_of(chosen.spec) not in DERIVED_FROM_LRP:
        return notice
    excluded = {*DERIVED_FROM_LRP, "random"}
    for row in section.ranking:
        if name_of(row.method.spec) not in excluded and CHANCE not in row.marks:
            return f"{notice} The best method here without this notice is {row.method.label}."
    return notice

"""Draws explanations for a terminal, readable with or without colour."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from whyword.records.explanation import Explanation
from whyword.render.colours import UNSEEN, tint
from whyword.render.console import capture, open_console
from whyword.render.explanation import trace
from whyword.render.explanation.answer import SOURCES, sources
from whyword.render.explanation.citations import MEANING, REASONS, Citations
from whyword.render.explanation.groups import by_text, several_models
from whyword.render.explanation.view import DrawnUnit, View
from whyword.render.formatting import number, one_line, printable, shortened
from whyword.render.marks import Cut, answer_cuts
from whyword.text.segments import is_conversation

_LONGEST_LISTED = 60
_LONGEST_SIDE_BY_SIDE = 30  # an answer's top lists stand one above the other if a unit is longer
_MARGIN = 12
_OPEN, _CLOSE = "[[", "]]"  # around the focus, so that it shows without colour


def as_text(explanations: Iterable[Explanation], warnings: bool = True, models: bool = False) -> str:
    """Each explanation names its model if they have several, or with `models`."""
    console, listed = open_console(), list(explanations)
    groups = (_group(views, console, warnings, models or several_models(listed)) for views in by_text(listed))
    return capture(console, chain(*groups), wrap=console.is_terminal)  # in a pipe, a text stays on one line


def _group(views: list[View], console: Console, warnings: bool, models: bool) -> Iterator[RenderableType]:
    first = views[0].explanation
    if first.error is not None:
        yield f"Not explained: {printable(first.error)}"
        return
    if models:
        yield from _labelled("Model", Text(printable(first.model)), console)
    yield from _citations(views[0], console) if views[0].has_verdicts else _heading(views[0], console)
    for view in views:
        yield ""
        if not view.has_verdicts:
            yield from _texts(view, console)
        if view.has_own_scores:
            yield from _scores(view, console.color_system)
        if view.stand_in:
            yield Text(view.stand_in)
        yield Text(printable(view.explanation.method), "dim")
        yield Text(view.cost, "dim")
        for message in view.explanation.warnings if warnings else ():
            yield Text.assemble(("Warning: ", "bold"), printable(message))
    yield ""


def _heading(view: View, console: Console) -> Iterator[Text]:
    if view.answers:
        yield from _labelled("Answer", Text(_with_focus(answer_cuts(view.explanation)[0][1])), console)
        yield Text.assemble(("Explaining  ", "bold"), view.subject_and_prediction)
        return
    yield Text.assemble(("Prediction  ", "bold"), view.prediction)
    if view.true_label:
        yield Text.assemble(("True label  ", "bold"), view.true_label)
    yield Text.assemble(("Explaining  ", "bold"), view.title)


def _citations(view: View, console: Console) -> Iterator[Text]:
    """Yields each sentence or argument with its sources. The input itself is left out, as it may be long."""
    cited = Citations(view)
    if question := view.question:
        yield from _labelled(
            "User" if is_conversation(view.explanation.segments) else "Question", Text(question), console
        )
    if has_call := any(each.argument for each in cited.sentences):
        yield from _labelled("Answer", Text(one_line(view.explanation.answer or "").strip()), console)
    if question or has_call:
        yield Text()
    margin = len(f"{len(cited.sentences)}. ")
    for count, each in enumerate(cited.sentences, 1):
        text = f"{each.argument} = " * bool(each.argument) + _with_focus(each.text)
        yield from _labelled(f"{count}.", Text(text, "bold"), console, margin)
        for name, quote in each.lines:
            line = Text.assemble((f"{name}: ", "cyan"), quote)
            yield from _labelled(" " * margin + "<-", line, console, margin + 3)
        if each.deletion:
            yield from _labelled("", Text(each.deletion, "dim"), console, margin + 3)
        if reason := REASONS.get(each.verdict):
            style = "bold black on yellow" if each.verdict == "unsourced" else "bold"
            line = Text.assemble((each.verdict.upper(), style), f": {reason}.")
            yield from _labelled("", line, console, margin)
    yield from [Text(), Text(cited.summary), Text(MEANING, "dim")]


def _texts(view: View, console: Console) -> Iterator[Text]:
    for segment in view.segments:
        name, text = view.heading(segment[0].segment), _sentence(view, segment, console.color_system)
        yield from _labelled(name, text, console) if name else [text]
    if view.scales and console.color_system:
        yield Text(view.scales, "dim")
    yield Text()


def _scores(view: View, colours: str | None) -> Iterator[RenderableType]:
    for listed, sides in view.listings.items():
        yield _strongest(view, listed, sides, colours)
        yield ""
    if notes := [view.effects.legend] * view.is_tested + view.notes:
        yield from map(Text, [*notes, ""])
    if view.links:
        yield from _pairs(view, colours)
    if view.sentences and not view.has_verdicts:
        yield from _sources(view)
    if path := view.explanation.trace:
        yield from _path(trace.Plot(path))


def _with_focus(cut: Cut) -> str:
    return f"{cut.before}{_OPEN}{cut.marked}{_CLOSE}{cut.after}" if cut.marked else cut.before


def _labelled(label: str, text: Text, console: Console, margin: int = _MARGIN) -> Iterator[Text]:
    """Yields the lines of the text, indented beside the label, or below a label that is too long."""
    if len(label) >= margin:
        yield Text(label, "bold")
        label = ""
    room = max(console.width - margin, _MARGIN)
    for index, line in enumerate(text.wrap(console, room) if console.is_terminal else text.split()):
        yield Text.assemble((("" if index else label).ljust(margin), "bold"), line)


def _style(strength: float, signed: bool, colours: str | None) -> str:
    if colours in ("truecolor", "256"):
        return f"#000000 on {tint(strength, signed)}"
    if abs(strength) < 0.2:  # sixteen colours have no tints
        return ""
    return f"black on {'white' if not signed else 'cyan' if strength > 0 else 'yellow'}"


def _sentence(view: View, pieces: list[DrawnUnit], colours: str | None) -> Text:
    line = Text(style=_style(0, True, colours))
    marked = [piece for piece in pieces if piece.cut.marked]
    for seen, run in groupby(pieces, key=lambda piece: piece.score is not None):
        for index, piece in enumerate(run):
            text = piece.text
            if piece.cut.marked:
                opening, closing = _OPEN * (piece is marked[0]), _CLOSE * (piece is marked[-1])
                text = piece.cut.before + opening + piece.cut.marked + closing + piece.cut.after
            line.append(piece.gap if line else "")
            if seen:
                underline = " underline" * (piece.effect is not None)
                line.append(text, _style(piece.strength, view.signed, colours) + underline)
            else:
                line.append(("" if index else "[not seen: ") + text, UNSEEN)
        line.append("" if seen else "]", UNSEEN)
    return line


def _strongest(
    view: View, segment: int | None, sides: dict[int, list[DrawnUnit]], colours: str | None
) -> Table:
    columns = [
        (_title(view, segment, sign), _listing(view, pieces, colours)) for sign, pieces in sides.items()
    ]
    longest = max((len(piece.text) for piece in chain(*sides.values())), default=0)
    table = Table.grid(padding=(0, 4))
    if view.is_tested or (view.answers and longest > _LONGEST_SIDE_BY_SIDE):
        for cell in chain(*columns):
            table.add_row(cell)
    else:
        for row in zip(*columns, strict=True):
            table.add_row(*row)
    return table


def _title(view: View, segment: int | None, sign: int) -> Text:
    side = view.side(sign) if view.signed else "strongest (no direction)"
    title = side if segment is None else f"{view.name(segment)}: {side}"
    return Text(title[0].upper() + title[1:], "bold")


def _listing(view: View, pieces: list[DrawnUnit], colours: str | None) -> RenderableType:
    def cell(piece: DrawnUnit) -> Text:
        style, name = _style(piece.strength, view.signed, colours), view.name(piece.segment)
        if view.answers and not view.explanation.is_list:
            return Text.assemble((shortened(piece.text), style))
        return Text.assemble((shortened(piece.text, _LONGEST_LISTED), style), (name and f" ({name})", "dim"))

    rows: list[tuple[RenderableType, ...]] = [(number(piece.score), cell(piece)) for piece in pieces]
    if view.is_tested:
        rows = [(*row, f" {view.without(piece)}") for row, piece in zip(rows, pieces, strict=True)]
    return _scores_table(rows) if pieces else "none"


def _pairs(view: View, colours: str | None) -> list[RenderableType]:
    rows = []
    for first, second, score, strength in view.links:
        words = f"{view.quoted(first)} <-> {view.quoted(second)}"
        rows.append((number(score), Text.assemble((words, _style(strength, True, colours)))))
    return [Text(view.pairs_title, "bold"), _scores_table(rows), Text(view.pairs_meaning, "dim"), ""]


def _sources(view: View) -> list[RenderableType]:
    rows = [(f"{n}.", f"{sentence}\n<- {source}") for n, (sentence, source) in enumerate(sources(view), 1)]
    return [Text(SOURCES, "bold"), _scores_table(rows), ""]


def _path(plot: trace.Plot) -> list[RenderableType]:
    curves = [f"{curve.caption}\n{curve.blocks}" for curve in plot.curves]
    return [Text(trace.TITLE, "bold"), *curves, plot.reading, ""]


def _scores_table(rows: Iterable[tuple[RenderableType, ...]]) -> Table:
    """The number comes first, so that right-to-left words cannot move it."""
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table

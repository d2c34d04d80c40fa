"""`whyword methods` and `whyword metrics`"""

from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from whyword import defaults, specs


def methods() -> None:
    """List the explanation methods with their options and cost."""
    from whyword.methods import METHODS
    from whyword.render.method_notes import PATENT_NOTICE

    console = Console(highlight=False, markup=False)
    for name, cls in METHODS.items():
        notes = ["Derives from LRP: see the patent notice below."] if cls.derives_from_lrp else []
        _entry(console, name, " (the default)" if name == defaults.METHOD else "", cls, notes)
    console.print("Set options as --method NAME:KEY=VALUE,KEY=VALUE. Each is shown with its default.")
    patented = ", ".join(name for name, cls in METHODS.items() if cls.derives_from_lrp)
    console.print(f"\nPatent notice for {patented}: {PATENT_NOTICE}")


def metrics() -> None:
    """List the metrics of compare with their options and cost."""
    from whyword.metrics import METRICS

    console = Console(highlight=False, markup=False)
    for name, cls in METRICS.items():
        remark = f" ({cls.kind.replace('_', ' ')}, {'higher' if cls.higher_is_better else 'lower'} is better)"
        _entry(console, name, remark, cls, [f"Needs: {cls.needs}."] if cls.needs else [])
    console.print("Set options as --metric NAME:KEY=VALUE,KEY=VALUE. Each is shown with its default.")


def _entry(console: Console, name: str, remark: str, cls: type[Any], notes: list[str]) -> None:
    console.print(Text.assemble((name, "bold"), remark))
    lines = [(cls.__doc__ or "").splitlines()[0], f"Cost: {cls.cost}.", *notes]
    console.print(Padding.indent("\n".join(lines), 2))
    table = Table.grid(padding=(0, 2))
    table.add_column(min_width=16, no_wrap=True)
    for option in specs.options(cls).values():
        table.add_row(f"{option.name}={option.default}", ", ".join(option.accepted()))
    console.print(Padding.indent(table, 4))
    console.print()

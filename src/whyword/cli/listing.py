"""`whyword methods`"""

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from whyword import defaults, specs


def methods() -> None:
    """List the explanation methods with their options and cost."""
    from whyword.methods import METHODS
    from whyword.methods.base import PATENT_NOTICE

    console = Console(highlight=False, markup=False)
    for name, cls in METHODS.items():
        console.print(Text.assemble((name, "bold"), " (the default)" if name == defaults.METHOD else ""))
        console.print(Padding.indent(f"{(cls.__doc__ or '').splitlines()[0]}\nCost: {cls.cost}.", 2))
        if cls.derives_from_lrp:
            console.print(Padding.indent("Derives from LRP: see the patent notice below.", 2))
        table = Table.grid(padding=(0, 2))
        table.add_column(min_width=16, no_wrap=True)
        for option in specs.options(cls).values():
            table.add_row(f"{option.name}={option.default}", ", ".join(option.accepted()))
        console.print(Padding.indent(table, 4))
        console.print()
    console.print("Set options as --method NAME:KEY=VALUE,KEY=VALUE. Each is shown with its default.")
    patented = ", ".join(name for name, cls in METHODS.items() if cls.derives_from_lrp)
    console.print(f"\nPatent notice for {patented}: {PATENT_NOTICE}")

"""The `whyword` command. Slow imports are inside the commands, so that `--help` is quick."""

import atexit
import errno
import gc
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from whyword.cli import study
from whyword.cli.audit import audit
from whyword.cli.compare import compare
from whyword.cli.explain import explain
from whyword.cli.flip import flip
from whyword.cli.influence import influence
from whyword.cli.keywords import keywords
from whyword.cli.listing import methods, metrics
from whyword.cli.messages import tell, warnings_to_stderr
from whyword.cli.repair import repair
from whyword.cli.repeats import SingleValueGroup
from whyword.cli.serve import serve
from whyword.cli.show import show
from whyword.cli.streams import standard_streams
from whyword.cli.summarize import summarize
from whyword.cli.train import train
from whyword.errors import InputError

app = typer.Typer(
    cls=SingleValueGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    explain,
    flip,
    summarize,
    compare,
    audit,
    influence,
    repair,
    serve,
    show,
    keywords,
    train,
    methods,
    metrics,
):
    app.command()(command)
app.add_typer(study.app, name="study")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"whyword {version('whyword')}")
        raise typer.Exit


@app.callback()
def _whyword(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Show which words made a text model decide as it did."""


def main() -> None:
    # oneDNN keeps a kernel for each shape of batch, and many of them fragment the heap.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")
    atexit.register(gc.freeze)  # or else Python's last collections walk through all of torch, for seconds
    try:
        with standard_streams(), warnings_to_stderr():
            app(prog_name="whyword")
    except InputError as error:
        tell("Error", error)
        sys.exit(2)
    except OSError as error:  # any library may meet a full disk, in its cache or a temporary file
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        tell("Error", f"Cannot write {error.filename or 'a file'}: {error.strerror}. Make room on the disk.")
        sys.exit(2)

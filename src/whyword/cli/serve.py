"""`whyword serve`"""

import gc
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from typing import Annotated, Any, cast

from whyword.cli import options as shared
from whyword.cli.messages import tell
from whyword.cli.model_flags import with_model_flags
from whyword.cli.options import option
from whyword.errors import InputError
from whyword.runs.checkpoint import Checkpoint


@shared.with_table_flags("rationale_column")
@with_model_flags
def serve(
    data: Annotated[
        str | None, option("[KIND:]PATH", "A table, or a public set, whose rows to browse.")
    ] = None,
    port: Annotated[int, option("N", "The port to listen on. 0 picks a free one.", min=0, max=65535)] = 8765,
    host: Annotated[str, option("ADDRESS", "The address to listen on. There is no login.")] = "127.0.0.1",
    fill_model: Annotated[
        str | None, option("NAME", "A masked language model, which suggests replacements for words.")
    ] = None,
    labels: shared.Labels = None,
    split: shared.Split = None,
    long: shared.Long = None,
    *,
    checkpoint: Checkpoint,
    layout: "shared.Layout",
) -> None:
    """Keep the model loaded behind a page, where the prediction and the highlights follow your edits."""
    if missing := [name for name in ("starlette", "uvicorn") if find_spec(name) is None]:
        raise InputError(
            f"The live page needs the serve extra. Install it with: pip install {' '.join(missing)}"
        )
    if data is None and (layout or labels or split):
        raise InputError("The flags of a table go with --data. Use that, or drop them.")
    label_pairs = shared.label_pairs(labels)

    from whyword.web.address import Address, listen

    with suppress(KeyboardInterrupt), listen(host, port) as listener, ExitStack() as stack:
        address, table = Address(host, *listener.getsockname()[:2]), None
        if data is not None:
            from whyword.web.table import reading

            table = stack.enter_context(reading(data, split, layout))

        from whyword.flips.fill import load_fill_model
        from whyword.model.tokens import check_long
        from whyword.web.model import LiveModel
        from whyword.web.rows import LiveRows
        from whyword.web.server import serving

        check_long(long)
        if table is not None:
            table()  # torch took seconds to import, so a mistake in --data is usually known by now
        classifier = checkpoint.load()
        fill = None if fill_model is None else load_fill_model(fill_model, classifier.device)
        model = LiveModel(classifier, cast(Any, long), fill)
        classifier.warm_up()
        rows = None if table is None else LiveRows(table, model, label_pairs)
        worker = stack.enter_context(serving(model, rows, listener, address))
        if not address.is_loopback:
            tell(
                "Warning",
                f"There is no login. Anyone who can reach port {address.port} of this machine can use the "
                f"model{' and read the data' * (rows is not None)}.",
            )
        gc.freeze()  # or else a full collection walks through all of torch, and holds up a key
        print(f"Open {address.url} in a browser. Ctrl-C stops the server.", flush=True)
        worker.run(rows.advance if rows else None)

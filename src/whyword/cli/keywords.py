"""`whyword keywords`"""

import json
from pathlib import Path
from typing import Annotated

from whyword.cli import options as shared
from whyword.cli.messages import fail, tell
from whyword.cli.options import option

_ENDINGS = ".json", ".png", ".svg"
_MOST_FAILURES = 10


@shared.with_table_flags("answer_column", "focus_column")
def keywords(
    table: Annotated[Path | None, option("FILE", "A table of category, keyword and PMI, as PMI.csv.")] = None,
    classes: Annotated[Path | None, option("FILE", "The classes to keep.", show_default="all")] = None,
    data: Annotated[
        str | None, option("[KIND:]PATH", "Labelled texts to count in. With --table, texts to search.")
    ] = None,
    split: shared.Split = None,
    keyword_column: Annotated[
        str | None, option("NAME", "The column of each text's keywords.", show_default="the text's words")
    ] = None,
    min_pmi: Annotated[float, option("BITS", "The least PMI of a keyword.")] = 2.0,
    min_count: Annotated[
        int | None,
        option("N", "The fewest texts of a class with the keyword.", show_default="5, for --table none"),
    ] = None,
    language: Annotated[
        str | None,
        option("NAME", "A Snowball stemmer.", show_default="czech for --table and ctdc, else english"),
    ] = None,
    format_: shared.Format = "text",
    output: Annotated[Path | None, option("FILE", "Also write .json keywords, or plot .png or .svg.")] = None,
    overwrite: shared.Overwrite = False,
    *,
    layout: "shared.Layout",
) -> None:
    """Find each class's keywords by pointwise mutual information, as ground truth for compare."""
    from whyword.cli.outputs import check_output, write_output
    from whyword.data.keywords.search import Search
    from whyword.render.keywords.figure import draw
    from whyword.render.keywords.terminal import as_text

    search = Search(table, classes, data, split, keyword_column, min_pmi, min_count, language, layout)
    check_output(output, overwrite, _ENDINGS, table, classes, data)

    report, notes, failures = search.run()
    for message in (*notes, *failures[:_MOST_FAILURES]):
        tell("Warning", message)
    record = json.dumps(report.to_dict(), allow_nan=False)
    if output is not None:
        ending = output.suffix.lower()
        write_output(output, f"{record}\n".encode() if ending == ".json" else draw(report, ending[1:]))
    print(record if format_ == "json" else as_text(report), flush=True)
    if failures:
        fail(f"{len(failures):,} of the rows")

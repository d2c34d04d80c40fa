"""Draws a keyword report for a terminal."""

from whyword.records.keyword_report import KeywordReport
from whyword.render.formatting import escaped, printable

_SHOWN = 6  # keywords of each label


def as_text(report: KeywordReport) -> str:
    figures = report.statistics
    left_out = ", ".join(f"{count:,} ({why.replace('_', ' ')})" for why, count in figures.left_out.items())
    lines = [
        f"{figures.pairs:,} class-keyword pairs with a PMI of {report.min_pmi:g} or more, "
        f"{figures.mean_per_label:.1f} for each of {len(report.keywords):,} classes",
        f"Candidates: {figures.candidates:,} pairs, stemmed as {report.language}",
        *([f"Left out: {left_out}"] if left_out else []),
        "",
        "PMI (pointwise mutual information) says in bits how much more often a word occurs in a class.",
        "Percentile" + "".join(f"{rank:>7}" for rank in figures.percentiles),
        "PMI       " + "".join(f"{bits:>7.2f}" for bits in figures.percentiles.values()),
        "",
    ]
    if instances := figures.instances:
        count, mean, without = instances.count, instances.mean_keywords, instances.histogram[0]
        lines += [
            f"{count:,} instances (a text with one of its classes) hold {mean:.2f} distinct "
            f"keywords on average; {without:,} ({without / count:.0%}) hold none",
            "",
        ]
    width = max(len(spelled_out(label)) for label in ["Class", *report.keywords])
    lines.append(f"{'Class':<{width}}  Keywords  Strongest")
    for label, words in report.keywords.items():
        strongest = spelled_out(", ".join(words[:_SHOWN]))
        lines.append(f"{spelled_out(label):<{width}}  {len(words):>8,}  {strongest}".rstrip())
    return "\n".join(map(printable, lines))


def spelled_out(text: str) -> str:
    """Escapes every invisible character, so that two keywords cannot look alike."""
    return "".join(c if c.isprintable() else escaped(c) for c in text)

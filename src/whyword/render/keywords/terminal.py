"""Draws a keyword report for a terminal."""

from statistics import fmean

from whyword.records.keyword_report import KeywordReport
from whyword.render.formatting import escaped

_SHOWN = 6  # keywords of each label


def as_text(report: KeywordReport) -> str:
    left_out = ", ".join(f"{count:,} ({why.replace('_', ' ')})" for why, count in report.left_out.items())
    lines = [
        f"{report.pairs:,} class-keyword pairs with a PMI of {report.min_pmi:g} or more, "
        f"{report.mean_per_label:.1f} for each of {len(report.keywords):,} classes",
        f"Candidates: {report.candidates:,} pairs, stemmed as {report.language}",
        *([f"Left out: {left_out}"] if left_out else []),
        "",
        "PMI (pointwise mutual information) says in bits how much more often a word occurs in a class.",
        "Percentile" + "".join(f"{rank:>7}" for rank in report.percentiles),
        "PMI       " + "".join(f"{bits:>7.2f}" for bits in report.percentiles.values()),
        "",
    ]
    if counts := report.per_instance:
        lines += [
            f"{len(counts):,} instances (a text with one of its classes) hold {fmean(counts):.2f} distinct "
            f"keywords on average; {counts.count(0):,} ({counts.count(0) / len(counts):.0%}) hold none",
            "",
        ]
    width = max(len(spelled_out(label)) for label in ["Class", *report.keywords])
    lines.append(f"{'Class':<{width}}  Keywords  Strongest")
    for label, words in report.keywords.items():
        strongest = spelled_out(", ".join(words[:_SHOWN]))
        lines.append(f"{spelled_out(label):<{width}}  {len(words):>8,}  {strongest}".rstrip())
    return "\n".join(lines)


def spelled_out(text: str) -> str:
    """Escapes every invisible character, so that two keywords cannot look alike."""
    return "".join(c if c.isprintable() else escaped(c) for c in text)

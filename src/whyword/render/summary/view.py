"""The wording that a summary's terminal view and page share."""

from whyword.records.word_summary import Section, Summary, Word
from whyword.render.formatting import number, printable

HOW_TO_READ = (
    "Each word has its mean score over the texts that contain it, ignoring case, with a 95% interval. "
    "Words are ranked by the end of the interval that is nearer to zero."
)


def sides(section: Section) -> list[tuple[str, list[Word]]]:
    """Returns the title and the words of each of the section's tables."""
    target = printable(section.target)
    if not section.signed:
        return [(f"Strongest in {target} (no direction)", section.supporting)]
    return [(f"For {target}", section.supporting), (f"Against {target}", section.opposing)]


def source(section: Section) -> str:
    return printable(f"{section.method} on {section.model or 'an unnamed model'}")


def interval(word: Word) -> str:
    return "none" if word.low is None else f"{number(word.low)} to {number(word.high)}"


def no_words(summary: Summary) -> str:
    return f"No such word occurs in {summary.min_count} or more texts."

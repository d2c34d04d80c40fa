"""The wording that a summary's terminal view and page share."""

from whyword.defaults import TASK
from whyword.records.word_summary import Section, Summary, Word
from whyword.render.formatting import counted, number, one_line, printable, shortened

HOW_TO_READ = (
    "Each word has its mean score over the texts that contain it, ignoring case, with a 95% interval. "
    "Words are ranked by the end of the interval that is nearer to zero."
)


def heading(section: Section) -> str:
    return f"The answer, from the {section.part}" if section.part else printable(section.target)


def count(section: Section) -> str:
    if section.task == "token-classification":
        return f"{counted(section.texts, 'tagged word')}, each counted as a text"
    return counted(section.texts, "text")


def unit(section: Section, text: str) -> str:
    """Shortens a long unit, such as a paragraph. A classifier's sentences are shown whole."""
    return shortened(one_line(text), 400) if section.task == TASK else shortened(one_line(text))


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

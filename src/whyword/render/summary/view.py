"""The wording and the layout that a summary's terminal view and page share."""

from collections.abc import Iterator, Sequence

from whyword.records.word_summary import ScoredPhrase, Section, Summary, Word
from whyword.render.formatting import LONGEST_LISTED, counted, number, one_line, printable, shortened

FOR_RARE_WORDS = "--min-count 1 (min_count=1)"


class BarScale:
    """The range of one table's bars: zero, every mean, and every interval that does not span zero.

    The other intervals are not drawn. From two texts, they can be ten times as long as any bar.
    """

    def __init__(self, words: Sequence[Word]) -> None:
        ends = [0, *(word.mean for word in words)]
        ends += [end or 0 for word in words if not word.uncertain for end in (word.low, word.high)]
        self.low, self.high = min(ends), max(ends)

    def span(self, first: float, second: float) -> str:
        """Returns the CSS that stretches an element from one score to another."""
        left, right = sorted((end - self.low) / (self.high - self.low) for end in (first, second))
        return f"left:{left:.2%};right:{1 - right:.2%}"


def how_to_read(summary: Summary) -> Iterator[str]:
    """Yields the sentences of the caption, for what this summary shows."""
    rows = [row for section in summary.sections for _, words, _ in tables(section) for row in words]
    yield "Each word has its mean score over the texts that contain it, ignoring case, with a 95% interval."
    yield "Rows are ranked by strength, which is the mean, discounted more the wider its interval is."
    if any(row.uncertain for row in rows):
        yield "A ? marks an interval that spans zero or is missing: more texts might change that sign."
    if any(isinstance(row, ScoredPhrase) for row in rows):
        yield "A phrase has the sum of its words' scores, and is listed if they score clearly less apart."


def failures(summary: Summary) -> str:
    return f"Rows that had failed and are left out: {summary.failed:,}."


def heading(section: Section) -> str:
    return printable(f"The answer, from the {section.part}" if section.part else section.target)


def count(section: Section) -> str:
    if section.traits.labels_a_word:
        return f"{counted(section.texts, 'tagged word')}, each counted as a text"
    return counted(section.texts, "text")


def unit(section: Section, text: str) -> str:
    """Shortens a long unit, such as a paragraph. A classifier's sentences are shown whole."""
    return shortened(one_line(text), 400 if section.traits.labels_the_text else LONGEST_LISTED)


def tables(section: Section) -> Iterator[tuple[str, Sequence[Word], str]]:
    """Yields the title, the rows and the note of each side's table of words, after any table of phrases."""
    target = printable(section.target)
    label, is_contrast, other = target.partition(" rather than ")
    against = f"For {other} rather than {label}" if is_contrast else f"Against {target}"
    sides = [
        (f"For {target}", section.supporting, section.supporting_phrases),
        (against, section.opposing, section.opposing_phrases),
    ]
    if not section.signed:
        sides = [(f"Strongest in {target} (no direction)", section.supporting, section.supporting_phrases)]
    for title, words, phrases in sides:
        if phrases:
            yield f"{title}: phrases", phrases, ""
        # With few texts, faint words such as "the" would fill the table for want of any others.
        shown = [word for word in words if not word.uncertain or abs(word.mean) >= section.average_size / 2]
        faint = len(words) - len(shown)
        note = f"Not shown: {counted(faint, 'faint word')} that cannot be told from zero." if faint else ""
        yield f"{title}: words" if phrases else title, shown, note if words else "No word to list."


def left_out(section: Section, min_count: int) -> str:
    """Says what the section does not list."""
    rare = "in only one text" if min_count == 2 else f"in fewer than {min_count:,} texts"
    sentences = []
    if section.rare_words:
        sentences.append(
            f"Words that occur {rare} are left out: {section.rare_words:,} of {section.words:,}."
        )
    if not (section.supporting_phrases or section.opposing_phrases):
        sentences.append("No phrase scores clearly more than its words do apart.")
    return " ".join(sentences)


def source(section: Section) -> str:
    return printable(f"{section.method} on {section.model or 'an unnamed model'}")


def interval(word: Word) -> str:
    ends = "none" if word.low is None else f"{number(word.low)} to {number(word.high)}"
    return f"? {ends}" if word.uncertain else ends


def apart(word: Word) -> str:
    """Returns what a phrase's words score without it, and nothing for a single word."""
    return number(word.apart) if isinstance(word, ScoredPhrase) else ""

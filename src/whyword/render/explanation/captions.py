"""Says in words what an explanation explains, for each task. Every result is safe to print."""

from whyword.records.explanation import Explanation
from whyword.render.formatting import one_line, printable, shortened
from whyword.text.segments import DOCUMENT, QUESTION, TOOL_DEFINITION

SEPARATE_SCALES = "The context and the question each have their own colour scale."
SIMILARITIES = {
    "cosine": "cosine similarity",
    "dot": "dot product",
    "euclidean": "negative Euclidean distance",
    "manhattan": "negative Manhattan distance",
    "maxsim": "MaxSim",
}


class Captions:
    def __init__(self, explanation: Explanation) -> None:
        self.explanation, self.answers = explanation, explanation.traits.answers

    def name(self, segment: int) -> str:
        """Names a segment, as in "context", "document 2" or "user message 3". A lone text has no name."""
        name, role = self.explanation.segment_name(segment), self.explanation.segments[segment].role
        if role not in (None, DOCUMENT, QUESTION):
            name = f"definition of {name}" if role == TOOL_DEFINITION else f"{role} {name}"
        return one_line(name)

    def heading(self, segment: int | None) -> str:
        """Names a segment with a capital. None stands for all those of a list that an answer can rest on."""
        name = "context" if segment is None else self.name(segment)
        return name[:1].upper() + name[1:]

    @property
    def explaining(self) -> str:
        """Says which part of an answer the scores are for, and how likely it is if the model tells."""
        return f"Explaining {self.subject_and_prediction}."

    @property
    def subject_and_prediction(self) -> str:
        e = self.explanation  # a server that only writes text tells nothing of how likely its answer is
        is_unknown = not e.probabilities or (self.answers and e.score is None and "served" in e.extra)
        return self.subject if is_unknown else f"{self.subject}, {self.prediction}"

    @property
    def question(self) -> str:
        """The start of the question, or of the user's last message."""
        segments = self.explanation.segments
        asked = [
            s.text for at, s in enumerate(segments) if s.role in (QUESTION, "user") or (at and not s.role)
        ]
        return shortened(one_line(asked[-1]).strip(), 300) if asked else ""

    @property
    def is_pinned(self) -> bool:
        """Whether the live page saved it as the version that the user had pinned."""
        return self.explanation.extra.get("pinned") is True

    @property
    def stand_in(self) -> str:
        """Names the local model that scored in place of a served one, if one did."""
        name = self.explanation.stand_in
        return (
            f"The scores are from the stand-in {one_line(name)}. Any test is of the served model."
            if name
            else ""
        )

    @property
    def subject(self) -> str:
        """What a positive score supports. An answer is too long to be its own name."""
        if not self.answers:
            return printable(self.explanation.target)
        has_phrase = self.explanation.traits.writes and self.explanation.focus
        return "the marked phrase" if has_phrase else "the answer"

    @property
    def title(self) -> str:
        """What is explained. A contrast names both labels, and a tag comes with its word."""
        e = self.explanation
        name = self.subject if e.against is None else f"{self.subject} rather than {printable(e.against)}"
        if e.traits.labels_a_word and e.focus:
            return f'"{shortened(one_line(e.text[slice(*e.focus)]))}" as {name}'
        return name

    @property
    def prediction(self) -> str:
        """The model's output. For labels, that is the three most probable ones and those explained."""
        e = self.explanation
        values, target, score = e.probabilities, e.target, e.score
        if self.answers and target in values:
            return f"probability {values[target]:.3g}" if score is None else log_probability(score)
        if e.traits.compares and target in values:
            return f"{SIMILARITIES.get(e.similarity, 'similarity')} {values[target]:z.4f}"
        ranked = sorted(values, key=values.__getitem__, reverse=True)
        shown = [label for rank, label in enumerate(ranked) if rank < 3 or label in (target, e.against)]
        labels = ", ".join(f"{printable(label)} {values[label]:.4f}" for label in shown) or "not recorded"
        return labels if score is None else f"raw score {score:z.4f} ({labels})"

    @property
    def true_label(self) -> str:
        """The text's true labels, if they are known and the model gives the whole text a label."""
        label = self.explanation.label
        if label is None or not self.explanation.traits.labels_the_text:
            return ""
        return shortened(one_line(label if isinstance(label, str) else ", ".join(label)))

    @property
    def cost(self) -> str:
        cost, gap = self.explanation.cost, self.explanation.completeness_gap
        line = f"{cost.forward:,} forward, {cost.backward:,} backward, {cost.seconds:.2f} s"
        if gap is None:
            return line
        return f"{line}; completeness gap {gap:.1%} (the share of the output's change that the scores miss)"

    @property
    def pairs_title(self) -> str:
        return "Matches between the texts" if self.explanation.traits.compares else "Strongest pairs"

    @property
    def pairs_meaning(self) -> str:
        """One sentence on what the sign of a pair's score means."""
        if self.explanation.traits.compares:
            return "A positive pair is a match, which makes the two texts more similar; a negative one, less."
        return (
            f"A positive pair speaks more for {self.subject} together than its parts do apart; "
            "a negative one, less."
        )

    def side(self, sign: int) -> str:
        """Says what a score of this sign means. In a contrast, a negative one speaks for the other label."""
        if sign < 0 and self.explanation.against is not None:
            return f"for {printable(self.explanation.against)}"
        return f"{'for' if sign > 0 else 'against'} {self.subject}"


def log_probability(score: float | None) -> str:
    return "" if score is None else f"log-probability {score:z.3f}"

"""Says in words what an explanation explains, for each task. Every result is safe to print."""

from whyword.defaults import ANSWERING_TASKS
from whyword.records.explanation import Explanation
from whyword.records.optional_keys import raw_score
from whyword.render.formatting import one_line, printable, shortened

SEPARATE_SCALES = "The context and the question each have their own colour scale."
SIMILARITIES = {
    "cosine": "cosine similarity",
    "dot": "dot product",
    "euclidean": "negative Euclidean distance",
    "manhattan": "negative Manhattan distance",
    "maxsim": "MaxSim",
}


def subject(explanation: Explanation) -> str:
    """Names what a positive score supports. An answer is too long to be its own name."""
    if explanation.task not in ANSWERING_TASKS:
        return printable(explanation.target)
    return (
        "the marked phrase" if explanation.task == "text-generation" and explanation.focus else "the answer"
    )


def title(explanation: Explanation) -> str:
    """Names what is explained. A contrast names both labels, and a tag comes with its word."""
    name = subject(explanation)
    if explanation.against is not None:
        name += f" rather than {printable(explanation.against)}"
    if explanation.task != "token-classification" or not (focus := explanation.focus):
        return name
    return f'"{shortened(one_line(explanation.text[slice(*focus)]))}" as {name}'


def side(explanation: Explanation, sign: int) -> str:
    """Says what a score of this sign means. In a contrast, a negative one speaks for the other label."""
    if sign < 0 and explanation.against is not None:
        return f"for {printable(explanation.against)}"
    return f"{'for' if sign > 0 else 'against'} {subject(explanation)}"


def pairs_title(explanation: Explanation) -> str:
    return "Matches between the texts" if explanation.task == "sentence-similarity" else "Strongest pairs"


def pairs_meaning(explanation: Explanation) -> str:
    """Says in one sentence what the sign of a pair's score means."""
    if explanation.task == "sentence-similarity":
        return "A positive pair is a match, which makes the two texts more similar; a negative one, less."
    return (
        f"A positive pair speaks more for {subject(explanation)} together than its parts do apart; "
        "a negative one, less."
    )


def prediction(explanation: Explanation) -> str:
    """Gives the model's output. For labels, that is the three most probable ones and those explained."""
    values, target, score = explanation.probabilities, explanation.target, raw_score(explanation)
    if explanation.task in ANSWERING_TASKS and target in values:
        return f"probability {values[target]:.3g}" if score is None else log_probability(score)
    if explanation.task == "sentence-similarity" and target in values:
        return f"{similarity_name(explanation.extra.get('similarity'))} {values[target]:z.4f}"
    ranked = sorted(values, key=values.__getitem__, reverse=True)
    shown = [label for rank, label in enumerate(ranked) if rank < 3 or label in (target, explanation.against)]
    labels = ", ".join(f"{printable(label)} {values[label]:.4f}" for label in shown) or "not recorded"
    return labels if score is None else f"raw score {score:z.4f} ({labels})"


def similarity_name(measure: object) -> str:
    """Names a record's measure of similarity, which is the cosine unless the record says otherwise."""
    return SIMILARITIES.get(str(measure or "cosine"), "similarity")


def log_probability(score: float) -> str:
    return f"log-probability {score:z.3f}"

"""The table of tasks, with all that the code above `tasks/` may know of each. It needs no torch."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Traits:
    """What sets one task apart. Code asks for a trait, and never for a task by its name.

    Attributes:
        name: The task's name at Hugging Face, and in a record.
        implementation: Its subclass of `Task`, as `module:name`.
        architectures: The endings of the names of transformers' classes that have a head for it.
        is_implied: Whether it goes without saying, so that no record, table or command has to name it.
        labels_the_text: Whether its outputs are labels for the whole input.
        labels_a_word: Whether they are labels for one word, the focus.
        answers: Whether its one output is the log-probability of an answer to a question.
        writes: Whether it writes that answer itself. A focus is then a part of the answer.
        compares: Whether its one output says how alike the segments are.
        score_is_logit: Whether a record's raw `score` gives its probability by a sigmoid.
        segment_names: What pictures call each segment.
        least_segments: How many segments an input needs.
        demo: The texts with which the live page opens.
    """

    name: str
    implementation: str
    architectures: tuple[str, ...] = ()
    _: KW_ONLY
    is_implied: bool = False
    labels_the_text: bool = False
    labels_a_word: bool = False
    answers: bool = False
    writes: bool = False
    compares: bool = False
    score_is_logit: bool = False
    segment_names: tuple[str, ...] = "first text", "second text"
    least_segments: int = 1
    demo: tuple[str, ...] = ("The plot is thin, but the acting is superb.",)

    def segment_name(self, segment: int, segments: int) -> str:
        """Returns the name of one of an input's segments. A lone text needs none, unless it is a context."""
        if segments == 1 and not self.answers:
            return ""
        return self.segment_names[segment] if segment < len(self.segment_names) else f"text {segment + 1}"


_QUESTION = (
    "The library opened in 1911. Its roof was replaced after a storm. It holds 40,000 books.",
    "How many books does the library hold?",
)

# The task of a record that names none.
CLASSIFICATION = Traits(
    "text-classification",
    "whyword.tasks.classification:TextClassification",
    ("ForSequenceClassification",),
    is_implied=True,
    labels_the_text=True,
    score_is_logit=True,
)

TASKS = {
    each.name: each
    for each in [
        CLASSIFICATION,
        Traits("zero-shot-classification", "whyword.tasks.zero_shot:ZeroShot", labels_the_text=True),
        Traits(
            "text-generation",
            "whyword.tasks.language_models.generation:Generation",
            ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration"),
            answers=True,
            writes=True,
            segment_names=("context", "question"),
            demo=_QUESTION,
        ),
        Traits(
            "question-answering",
            "whyword.tasks.question_answering:QuestionAnswering",
            ("ForQuestionAnswering", "ForQuestionAnsweringSimple"),
            answers=True,
            segment_names=("context", "question"),
            least_segments=2,
            demo=_QUESTION,
        ),
        Traits(
            "token-classification",
            "whyword.tasks.tagging:Tagging",
            ("ForTokenClassification",),
            labels_a_word=True,
            demo=("The night train from Berlin reaches Vienna at seven.",),
        ),
        Traits(
            "sentence-similarity",
            "whyword.tasks.similarity:Similarity",
            compares=True,
            least_segments=2,
            demo=("The film was never dull.", "It is an exciting movie."),
        ),
    ]
}

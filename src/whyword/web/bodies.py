"""What requests may hold. None of the fields names a file or a model, and each has a bounded cost."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from whyword.data.example import Example
from whyword.errors import InputError, unknown
from whyword.records.flips import TOP
from whyword.text.segments import Segment
from whyword.text.units import UnitKind
from whyword.web import limits
from whyword.web.inputs import edited_list
from whyword.web.limits import RefusalError

_Text = Annotated[str, Field(max_length=limits.MOST_CHARACTERS)]
_Name = Annotated[str, Field(max_length=500)]
_MOST_SEED = 2**63


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


class SegmentBody(Body):
    name: _Name
    role: _Name
    text: _Text
    rest: str = "{}"

    def segment(self) -> Segment:
        return Segment(**self.model_dump())


class PredictBody(Body):
    """An input as the keywords of `explain` give it, or else a row's `segments` and `reply`."""

    text: _Text | list[_Text | dict[str, Any]] | None = None
    text_pair: _Text | None = None
    tools: list[dict[str, Any]] | None = None
    turn: int | None = None
    segments: Annotated[list[SegmentBody], Field(min_length=1)] | None = None
    reply: SegmentBody | None = None
    answer: _Text | None = None
    focus: _Text | tuple[int, int] | None = None

    def example(self) -> Example:
        given = self.model_dump(include={"text", "text_pair", "tools", "turn"}, exclude_none=True)
        if self.segments and not given:
            reply = self.reply.segment() if self.reply else None
            return edited_list([each.segment() for each in self.segments], reply, self.answer, self.focus)
        if self.segments or self.reply:
            raise InputError(
                "segments and reply take the place of text, text_pair, tools and turn. Drop those."
            )
        if self.text is None:
            raise InputError("The field text is missing. Add it.")
        return Example(**given, answer=self.answer, focus=self.focus)


class ExplainBody(PredictBody):
    method: _Name | None = None
    target: _Text | int | None = None
    against: _Text | int | None = None
    unit: UnitKind | None = None
    by_sentence: bool = False
    interactions: Annotated[int, Field(ge=0, le=limits.MOST_LISTED)] | None = None
    seed: Annotated[int, Field(ge=-_MOST_SEED, le=_MOST_SEED)] = 0


class FlipBody(Body):
    text: _Text
    text_pair: _Text | None = None
    focus: _Text | tuple[int, int] | None = None
    top: Annotated[int, Field(ge=1, le=limits.MOST_LISTED)] = TOP
    target: _Text | int | None = None
    max_calls: Annotated[int, Field(ge=1, le=limits.MOST_CALLS)] | None = None

    def example(self) -> Example:
        return Example(self.text, text_pair=self.text_pair, focus=self.focus)


class RowQuery(Body):
    model_config = ConfigDict(strict=False)  # a query holds only strings

    search: _Name = ""
    errors: bool = False
    order: Literal["file", "most_confident", "least_confident"] = "file"
    offset: Annotated[int, Field(ge=0)] = 0
    limit: Annotated[int, Field(ge=0, le=limits.MOST_ROWS)] = 20


class WordBody(Body):
    """The slice `[start:end]` of a text: a word, or whatever unit the page shows."""

    text: _Text
    start: Annotated[int, Field(ge=0, le=limits.MOST_CHARACTERS)]
    end: Annotated[int, Field(ge=0, le=limits.MOST_CHARACTERS)]

    def model_post_init(self, _context: object) -> None:
        if not self.text[self.start : self.end]:
            raise RefusalError(
                HTTPStatus.UNPROCESSABLE_ENTITY, "This unit has no text to edit. Choose another."
            )


class PasteBody(Body):
    content: str


class SaveBody(Body):
    records: Annotated[list[dict[str, Any]], Field(min_length=1, max_length=2)]


B = TypeVar("B", bound=Body)


def _rank(problem: Mapping[str, Any]) -> tuple[bool, bool]:
    """A misspelt field is also a missing one, and a list with a long text is also no string."""
    return problem["type"] != "extra_forbidden", problem["type"] != "string_too_long"


def parsed(kind: type[B], given: bytes | dict[str, str]) -> B:
    """Reads a JSON body or a query. The error names the first field that is wrong."""
    try:
        return kind.model_validate_json(given) if isinstance(given, bytes) else kind.model_validate(given)
    except ValidationError as error:
        problems = sorted(error.errors(), key=_rank)
    problem = problems[0]
    if not problem["loc"]:
        raise RefusalError(
            HTTPStatus.BAD_REQUEST,
            f'The body is not a JSON object ({problem["msg"]}). Send one, such as {{"text": "Never dull."}}.',
        )
    name = problem["loc"][0]
    if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
        raise unknown("field", str(name)[:60], kind.model_fields)
    if problem["type"] == "missing" and len(problem["loc"]) == 1:
        raise InputError(f"The field {name} is missing. Add it.")
    if problem["type"] == "string_too_long":
        raise RefusalError(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"The {name} has {len(problem['input']):,} characters, and the server takes at most "
            f"{problem['ctx']['max_length']:,}. Shorten it, or use the command line.",
        )
    raise InputError(f"The field {name} cannot be {problem['input']!r:.60}. {problem['msg']}.")

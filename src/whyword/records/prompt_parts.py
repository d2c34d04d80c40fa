"""The parts of an audit's record that concern a model's prompt, as typed dictionaries.

An *instruction* is one sentence or one worked example of the system prompt or the prompt.
"""

from typing import Literal

from typing_extensions import TypedDict

from whyword.records.audit_parts import Interval

# "changes" means that the answers change, but are not shown to get better or worse.
Verdict = Literal["harmful", "helpful", "changes", "idle", "unclear"]


class ChangedRow(TypedDict):
    """A row with the model's answer `before` and `after` the prompt was shortened. None means no answer.

    Of a list of documents or messages, `texts` has only the last.
    """

    id: str | int
    texts: list[str]
    labels: list[str] | None
    before: str | None
    after: str | None
    outcome: Literal["fixed", "broken", "changed"]


class Effect(TypedDict):
    """What a shorter prompt does to the answers on some `rows`. A figure that needs labels may be None.

    Attributes:
        changed: How many answers differ from those under the whole prompt.
        fixes: How many errors go away.
        breaks: How many right answers become errors.
        difference: The accuracy under the shorter prompt, minus that under the whole one.
        p_value: That of McNemar's exact test, times the number of such tests that the audit could have made.
        evidence: Some of the changed rows.
    """

    rows: int
    changed: int
    fixes: int | None
    breaks: int | None
    difference: Interval | None
    p_value: float | None
    evidence: list[ChangedRow]


class Instruction(Effect):
    """The effect of deleting `text`, which stands from `start` to `end` in the `source`."""

    text: str
    source: Literal["system", "prompt"]
    start: int
    end: int
    verdict: Verdict


class Offer(Effect):
    """The prompts without the `deleted` instructions, tested on rows that had no part in choosing those.

    `deleted` holds positions in `instructions`. `accuracy` is that under these prompts.
    """

    system: str | None
    prompt: str | None
    deleted: list[int]
    accuracy: Interval | None
    verdict: Literal["better", "as good", "unclear", "worse"]


class Prompt(TypedDict):
    """The audited prompts, and the shorter ones on offer.

    Attributes:
        margin: The share of rows under which an effect counts as none.
        noise: The share of answers that changed when the same prompt was sent again. It is None for a model
            that runs here, which always answers alike.
    """

    system: str | None
    prompt: str | None
    margin: float
    noise: Interval | None
    offer: Offer | None

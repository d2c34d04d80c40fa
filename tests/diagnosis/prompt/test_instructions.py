"""Cutting prompts into instructions, and deleting those."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyword.diagnosis.prompt.instructions import Prompts

WRAPPED = "Answer with the name of the department that should read this\nmessage first."
CASES = {
    "sentences": ("Be brief. Be kind!\nText: {text}", ["Be brief.", "Be kind!"]),
    "lines without stops": ("be brief\nbe kind\n{text}", ["be brief", "be kind"]),
    "a wrapped sentence": (f"{WRAPPED} Be kind.\n{{text}}", [WRAPPED, "Be kind."]),
    "a list": ("Rules:\n1. Be brief.\n2. Be kind.\n{text}", ["Rules:", "1. Be brief.", "2. Be kind."]),
    "a placeholder's line": ("Read it. Text: {text} Is it good?\nQ: {text_pair}\nAnswer:", ["Answer:"]),
    "frames": ('Read it.\n<review>\n{text}\n</review>\n"""\n---', ["Read it."]),
    "examples": (
        "Review: Fine. See it.\nMood: good\n\nReview: Dull.\nMood: bad\nBe kind.\nReview: {text}\nMood:",
        ["Review: Fine. See it.\nMood: good", "Review: Dull.\nMood: bad", "Be kind.", "Mood:"],
    ),
    "examples without a gap": (
        "Q: One? Or two?\r\nA: Two.\r\nQ: Three?\r\nA: Yes.\r\n{text}",
        ["Q: One? Or two?\r\nA: Two.", "Q: Three?\r\nA: Yes."],
    ),
    "a numbered example": (
        "Example 1:\nInput: Hi. Bye.\nOutput: greeting\n\n{text}",
        ["Example 1:\nInput: Hi. Bye.\nOutput: greeting"],
    ),
    "examples on one line": (
        '"Fine. See it." -> good\nText: No. Never. Mood: bad\nText: {text}',
        ['"Fine. See it." -> good', "Text: No. Never. Mood: bad"],
    ),
    "blocks": (
        "<example>\nHi.\n\nBye.\n</example>\n```json\n[1.\n2]\n```\n```\n{text}\n```",
        ["<example>\nHi.\n\nBye.\n</example>", "```json\n[1.\n2]\n```"],
    ),
    "definitions": ("good: it praises\nbad: it blames\n{text}", ["good: it praises", "bad: it blames"]),
}


@pytest.mark.parametrize("case", CASES)
def test_an_instruction_is_a_sentence_or_a_whole_example(case):
    prompt, expected = CASES[case]
    assert [piece.text for piece in Prompts(None, prompt).instructions()] == expected


def test_a_deletion_leaves_the_rest_as_it_was_written():
    whole = Prompts("Be kind.", "Be kind. Be brief.\nBe kind.\n\nText: {text} Is it good?\n")
    system, first, _, third = whole.instructions()
    assert whole.without([system]) == (None, whole.prompt)
    assert whole.without([first]) == ("Be kind.", "Be brief.\nBe kind.\n\nText: {text} Is it good?\n")
    assert whole.without([third]).prompt == "Be kind. Be brief.\n\nText: {text} Is it good?\n"
    assert whole.kept_sentences() == ["Is it good?"]


PARTS = (
    "Be kind.| |\n|\n\n|Q: a|A: b|Example:|x -> y|```|<example>|</example>|{text}|{text_pair}|1.|好。|\r\n"
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS.split("|")), max_size=14).map("".join))
def test_a_deletion_removes_only_its_instruction_and_never_a_placeholders_line(prompt):
    whole = Prompts(None, prompt)
    for piece in whole.instructions():
        rest = whole.without([piece]).prompt or ""
        assert "".join(rest.split()) == "".join((prompt[: piece.start] + prompt[piece.end :]).split())
    bare = (whole.without(whole.instructions()).prompt or "").split("\n")
    assert [line.strip() for line in bare if "{text" in line] == [
        line.strip() for line in prompt.split("\n") if "{text" in line
    ]

"""Other libraries' messages, given in Python, become OpenAI's."""

import copy

import pytest
from logged_calls import (
    ANSWER,
    ANTHROPIC_REQUEST,
    CHAT,
    COMPLETION,
    QUESTION,
    RESPONSE,
    RESPONSES_REQUEST,
    TOOLS,
)
from openai.types.chat import ChatCompletion
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage

from whyword.data.conversations import conversation_of
from whyword.data.example import Example

ASKED = {"role": "user", "content": QUESTION}


def test_anthropics_messages_and_tools_are_converted_and_left_unchanged():
    request = copy.deepcopy(ANTHROPIC_REQUEST)
    example = Example(request["messages"], tools=request["tools"])
    assert conversation_of(example.segments) == conversation_of(Example(CHAT[1:-1], tools=TOOLS).segments)
    assert [each.name for each in example.segments[:4]] == ["message 0", "message 1", *["message 2"] * 2]
    assert request == ANTHROPIC_REQUEST


def test_the_openai_clients_own_objects_are_messages():
    completed = Example([*CHAT[1:-1], ChatCompletion.model_validate(COMPLETION).choices[0].message])
    asked, *calls, cold, warm = RESPONSES_REQUEST["input"]
    calls = map(ResponseFunctionToolCall.model_validate, calls)
    responded = Example(
        [asked, *calls, cold, warm, ResponseOutputMessage.model_validate(RESPONSE["output"][1])]
    )
    for example in (completed, responded):
        assert (example.segments, example.answer) == (Example(CHAT[1:]).segments, ANSWER)


@pytest.mark.parametrize(
    "message",
    [
        {
            "content": [
                {"type": "thinking", "thinking": "19 > 4", "signature": "x"},
                {"type": "text", "text": ANSWER},
            ]
        },
        {"parts": [{"type": "reasoning", "content": "19 > 4"}, {"type": "text", "content": ANSWER}]},
    ],
)
def test_reasoning_is_kept_apart_from_the_text(message):
    messages = [ASKED, {"role": "assistant", **message}, ASKED]
    expected = {"role": "assistant", "content": ANSWER, "reasoning_content": "19 > 4"}
    assert conversation_of(Example(messages).segments).messages[1] == expected
    assert Example(messages, turn=1).answer == ANSWER


def test_documents_and_search_results_are_text_and_a_cited_answer_is_whole():
    blocks = [
        {"type": "document", "title": "Rome", "source": {"type": "text", "data": "It is warm."}},
        {
            "type": "document",
            "source": {"type": "content", "content": [{"type": "text", "text": "It is dry."}]},
        },
        {
            "type": "search_result",
            "title": "Oslo",
            "source": "kb/7",
            "content": [{"type": "text", "text": "Cold."}],
        },
        {"type": "text", "text": QUESTION},
    ]
    cited = [
        {"type": "text", "text": "Rome "},
        {"type": "text", "text": "is warmer", "citations": [{"type": "char_location"}]},
        {"type": "text", "text": "."},
    ]
    example = Example([{"role": "user", "content": blocks}, {"role": "assistant", "content": cited}])
    assert example.texts == (f"Rome\nIt is warm.\nIt is dry.\nOslo\nkb/7\nCold.\n{QUESTION}",)
    assert example.answer == ANSWER


def test_a_failed_tools_result_precedes_the_users_words():
    failed = {"type": "tool_result", "tool_use_id": "a", "content": "No such city.", "is_error": True}
    example = Example([{"role": "user", "content": [failed, {"type": "text", "text": "Try Rome."}]}])
    assert conversation_of(example.segments).messages == [
        {"role": "tool", "tool_call_id": "a", "content": "No such city.", "is_error": True},
        {"role": "user", "content": "Try Rome."},
    ]


def test_an_image_after_the_turn_is_not_read():
    later = {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "image"}]}]}
    assert Example([ASKED, CHAT[-1], later], turn=1).answer == ANSWER

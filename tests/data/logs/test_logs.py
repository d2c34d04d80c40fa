"""Each library's log, in each kind of file, gives the conversation that OpenAI's messages give."""

import copy
import json

import pandas as pd
import polars
import pytest
from logged_calls import (
    ANSWER,
    ANTHROPIC_REQUEST,
    ANTHROPIC_RESPONSE,
    ATTRIBUTES,
    CHAT,
    CHAT_REQUEST,
    COMPLETION,
    FUNCTION,
    QUESTION,
    RAGAS_TURNS,
    RESPONSE,
    RESPONSES_REQUEST,
    TOOLS,
    WRITTEN_ATTRIBUTES,
    key_values,
    lines,
    trace,
)
from saved_tables import as_csv, as_parquet, read

from whyword.data.conversations import conversation_of
from whyword.data.example import Example
from whyword.data.given import dataset_of
from whyword.data.tables import BadRow
from whyword.errors import InputError

DOCUMENTS = ['It says "cold" "dry" in Oslo.', "Rome's warm,\nand sunny."]
RAG = Example(DOCUMENTS, text_pair=QUESTION, answer=ANSWER)

CALLS = {
    "fine-tuning": {"messages": CHAT, "tools": TOOLS, "parallel_tool_calls": True},
    "functions": {"messages": CHAT, "functions": [FUNCTION]},
    "any name": {"reward": 1, "traj": CHAT, "tools": TOOLS},
    "request and response": {"request": CHAT_REQUEST, "response": COMPLETION},
    "side by side": CHAT_REQUEST | COMPLETION,
    "a text as response": CHAT_REQUEST | {"response": ANSWER},
    "a repeated answer": {"messages": CHAT, "tools": TOOLS, "response": COMPLETION},
    "batch": {
        "custom_id": "r1",
        "url": "/v1/chat/completions",
        "body": CHAT_REQUEST,
        "response": {"status_code": 200, "body": COMPLETION},
        "error": None,
    },
    "responses": {"request": RESPONSES_REQUEST, "response": RESPONSE},
    "anthropic": {"request": ANTHROPIC_REQUEST, "response": ANTHROPIC_RESPONSE},
    "anthropic batch": {
        "custom_id": "r1",
        "params": ANTHROPIC_REQUEST,
        "result": {"type": "succeeded", "message": ANTHROPIC_RESPONSE},
    },
    "attributes": ATTRIBUTES,
    "span": {"name": "chat small", "context": {"span_id": "0x1"}, "attributes": WRITTEN_ATTRIBUTES},
}


def written(row):
    return [json.dumps(cell) if isinstance(cell, dict | list) else cell for cell in row.values()]


SAVERS = {
    "a.jsonl": lambda row: lines(row, row),
    "array.json": lambda row: json.dumps([row], indent=1),
    "one.json": lambda row: json.dumps(row, indent=1),
    "json.csv": lambda row: as_csv([row, written(row), written(row)]),
    "pandas.csv": lambda row: pd.DataFrame([row, row]).to_csv(),
    "normalized.csv": lambda row: pd.json_normalize([row, row]).to_csv(index=False),
    "a.parquet": lambda row: as_parquet([row]),
}
# Arrow has no type for a key that holds a string in one message and a list in the next.
NOT_IN_ARROW = "responses", "anthropic", "anthropic batch"


def seen(example):
    """Returns all that the model gets, and the answer."""
    assert isinstance(example, Example), example
    return conversation_of(example.segments), example.answer


@pytest.mark.parametrize(
    ("call", "name"),
    [(call, name) for call in CALLS for name in SAVERS if name != "a.parquet" or call not in NOT_IN_ARROW],
)
def test_a_logged_call_is_the_same_conversation_in_every_format(call, name):
    rows, _ = read(name, SAVERS[name](CALLS[call]))
    assert rows
    for row in rows:
        assert seen(row) == seen(Example(CHAT, tools=TOOLS))


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize(
    "columns", [("user_input", "retrieved_contexts", "response"), ("question", "contexts", "answer")]
)
def test_ragas_gives_documents_a_question_and_an_answer(name, columns):
    row = dict(zip(columns, (QUESTION, DOCUMENTS, ANSWER), strict=True)) | {
        "reference": "It is Rome, by far."
    }
    first = read(name, SAVERS[name](row))[0][0]
    assert (first.segments, first.answer) == (RAG.segments, ANSWER)
    assert first.columns == {"reference": row["reference"]}


@pytest.mark.parametrize("name", SAVERS)
def test_ragas_gives_the_turns_of_a_conversation(name):
    row = {"user_input": RAGAS_TURNS, "reference_tool_calls": RAGAS_TURNS[1]["tool_calls"]}
    first, expected = read(name, SAVERS[name](row))[0][0], Example(CHAT[1:])
    assert [each[:3] for each in first.segments] == [each[:3] for each in expected.segments]
    assert first.answer == ANSWER


def test_lists_are_read_as_numpy_prints_them():
    frame = polars.DataFrame(
        {"question": [QUESTION], "contexts": [DOCUMENTS], "answer": [ANSWER]}
    ).to_pandas()
    assert "' \"" in frame.to_csv().replace('""', '"').replace("\n ", " ")
    assert read("a.csv", frame.to_csv())[0][0].segments == RAG.segments


@pytest.mark.parametrize(
    "frame", [pd.DataFrame, polars.DataFrame, lambda rows: polars.DataFrame(rows).to_pandas(), list]
)
def test_a_data_frame_or_a_list_of_dictionaries_is_a_log_too(frame):
    rows = [{"user_input": copy.deepcopy(RAGAS_TURNS)}]
    (example,) = dataset_of(frame(rows)).examples
    assert (example.texts, example.answer) == (Example(CHAT[1:]).texts, ANSWER)
    assert rows == [{"user_input": RAGAS_TURNS}]


@pytest.mark.parametrize("name", ["a.jsonl", "one.json"])
@pytest.mark.parametrize(
    "export",
    [
        trace(
            {"spanId": "s0", "name": "GET"}, {"spanId": "s1", "attributes": key_values(WRITTEN_ATTRIBUTES)}
        ),
        trace({"spanId": "s0"}, {"spanId": "s1", "events": [{"attributes": key_values(ATTRIBUTES)}]}),
        {
            "resourceLogs": [
                {"scopeLogs": [{"logRecords": [{"spanId": "s1", "attributes": key_values(ATTRIBUTES)}, {}]}]}
            ]
        },
    ],
)
def test_otlp_gives_a_row_for_each_span_with_messages(name, export):
    rows, notes = read(name, SAVERS[name](export))
    assert [seen(row) for row in rows] == [seen(Example(CHAT, tools=TOOLS))] * len(rows)
    assert (rows[0].id, rows[0].columns) == ("s1", {"gen_ai.request.model": "small"})
    assert f"Spans without gen_ai.input.messages skipped: {len(rows)}." in notes


def test_other_spans_are_skipped_however_many_come_first():
    others = [{"name": "SELECT", "attributes": {"db.query.text": "select a from b"}}] * 250
    (row,), notes = read("a.jsonl", lines(*others, CALLS["span"]))
    assert (row.id, row.answer) == ("0x1", ANSWER)
    assert "skipped: 250." in notes


@pytest.mark.parametrize(
    ("call", "turn", "name"),
    [("fine-tuning", 2, "message 2"), ("anthropic", 1, "message 1"), ("anthropic", -3, "message 1")],
)
def test_a_turn_counts_the_messages_as_they_are_logged(call, turn, name):
    (row,), _ = read("a.jsonl", lines(CALLS[call]), turn=turn)
    assert seen(row) == seen(Example(CHAT, tools=TOOLS, turn=2))
    assert row.reply.name == name


def test_a_batchs_line_keeps_its_id_and_its_other_keys():
    (row,), notes = read("a.jsonl", lines(CALLS["batch"]))
    assert (row.id, notes) == ("r1", "")
    assert row.columns == {"url": "/v1/chat/completions", "body": {"model": "small"}, "error": None}


def test_a_request_without_a_response_leaves_the_answer_to_the_model():
    (row,), _ = read("a.jsonl", lines({"custom_id": "r1", "body": CHAT_REQUEST}))
    assert seen(row) == seen(Example(CHAT[:-1], tools=TOOLS))


def test_a_file_may_be_one_array_of_messages_or_have_one_on_each_line():
    for name, content in [("a.json", json.dumps(CHAT)), ("a.jsonl", lines(CHAT, CHAT))]:
        assert seen(read(name, content)[0][0]) == seen(Example(CHAT))
    assert read("a.json", json.dumps(CHAT[:2]), text_column="content")[0][1].text == QUESTION


def test_one_column_may_hold_texts_documents_and_messages():
    rows, _ = read("a.jsonl", lines(*[{"text": each} for each in (QUESTION, ANSWER, "Hi", DOCUMENTS, CHAT)]))
    assert [row.segments for row in rows] == [
        Example(each).segments for each in (QUESTION, ANSWER, "Hi", DOCUMENTS, CHAT)
    ]


def test_a_path_leads_into_the_json_of_a_csvs_cell():
    choices = [{"message": {"role": "assistant", "content": each}} for each in ("Oslo.", ANSWER)]
    content = SAVERS["json.csv"]({"request": CHAT_REQUEST, "response": {"choices": choices}})
    rows, _ = read("a.csv", content, text_column="request.messages", answer_column="response.choices.1")
    assert seen(rows[0]) == seen(Example(CHAT, tools=TOOLS))
    assert read("a.csv", content, text_column="request.messages.1.content")[0][0].text == QUESTION


def test_a_request_to_the_responses_api_may_be_one_string():
    (row,), _ = read("a.jsonl", lines({"request": {"input": QUESTION}, "response": RESPONSE}))
    assert seen(row) == seen(Example([CHAT[1], CHAT[-1]]))


def test_an_answer_that_is_json_stays_a_text():
    answer = '{"message": "Rome", "output": 19}'
    assert read("a.jsonl", lines(CHAT_REQUEST | {"response": answer}))[0][0].answer == answer


def test_anthropics_response_continues_a_last_message_of_the_assistant():
    messages = [CHAT[1], {"role": "assistant", "content": "In short: "}]
    (row,), _ = read("a.jsonl", lines({"messages": messages, "response": ANTHROPIC_RESPONSE}))
    assert (row.texts, row.answer) == ((QUESTION,), f"In short: {ANSWER}")


def asking(part):
    return {"messages": [{"role": "user", "content": [{"type": "text", "text": "What is this?"}, part]}]}


PDF = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "AA=="}}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (asking({"type": "image_url", "image_url": {"url": "data:,"}}), "Message 0: .*'image_url'"),
        (asking({"type": "input_audio", "input_audio": {"data": "AA=="}}), "'input_audio'"),
        (asking(IMAGE), "'image'"),
        (asking(PDF), "'document' .'application/pdf'"),
        (asking({"type": "tool_result", "tool_use_id": "a", "content": [IMAGE]}), "'image' .'image/png'"),
        (asking({"type": "redacted_thinking", "data": "AA=="}), "'redacted_thinking'"),
        (
            {"messages": [{"role": "user", "parts": [{"type": "blob", "modality": "video"}]}]},
            "'blob' .'video'",
        ),
        ({"messages": [CHAT[1], {"type": "web_search_call", "id": "w"}]}, "Message 1: .*'web_search_call'"),
        (
            CHAT_REQUEST | {"response": {"choices": COMPLETION["choices"] * 2}},
            "2 answers.*response.choices.0",
        ),
        (CHAT_REQUEST | {"response": {"status_code": 429, "body": {"error": {"message": "Slow"}}}}, "'Slow'"),
        (CHAT_REQUEST | {"response": None, "error": {"code": "batch_expired"}}, "failed.*batch_expired"),
        (CHAT_REQUEST | {"response": {"type": "expired"}}, "failed.*expired"),
        (CHAT_REQUEST | {"response": {"usage": {}}}, "is no answer"),
        ({"messages": CHAT, "response": "Oslo."}, "end with an answer"),
        ({"messages": []}, "empty"),
        ({"messages": f"<b>{json.dumps(CHAT)}</b>"}, "where other rows hold a list"),
        ({"messages": '[{"role": "user", "cont'}, "malformed"),
        ({"messages": [{"role": "user", "content": "\ud83d"}]}, "half of a character"),
        ({"messages": [{"role": "user", "content": "a " * 500_001}]}, "over 1,000,000 characters"),
    ],
)
def test_what_cannot_be_explained_is_refused_by_name_for_its_row_alone(row, message):
    good = {"messages": CHAT}
    (first, bad, last), _ = read("a.jsonl", lines(good, row, good))
    assert isinstance(bad, BadRow)
    with pytest.raises(InputError, match=f"^Line 2: .*{message}"):
        raise InputError(bad.error)
    assert seen(first) == seen(last) == seen(Example(CHAT))


def test_a_request_whose_earlier_messages_are_on_the_server_is_refused():
    (row,), _ = read("a.jsonl", lines(RESPONSES_REQUEST | {"previous_response_id": "resp_1"}))
    assert "'previous_response_id'" in row.error


@pytest.mark.parametrize(
    ("row", "layout", "message"),
    [
        ({"chosen": CHAT, "rejected": CHAT}, {}, "'chosen', 'rejected'.*--text-column"),
        ({"custom_id": "r1", "response": {"body": COMPLETION}}, {}, "no column holds their requests"),
        (trace({"spanId": "s0"}), {}, "No span has gen_ai.input.messages"),
        ({"text": QUESTION}, {"turn": 1}, "--turn goes with messages"),
        ({"question": QUESTION, "contexts": DOCUMENTS}, {"turn": 1}, "--turn goes with messages"),
    ],
)
def test_a_file_that_is_no_usable_log_gets_one_error(row, layout, message):
    with pytest.raises(InputError, match=message):
        read("a.jsonl", lines(row, row), **layout)


def test_texts_beside_a_conversation_stay_the_texts_and_a_note_names_the_flag():
    content = lines({"feedback": "That was of no use at all.", "messages": CHAT})
    (row,), notes = read("a.jsonl", content)
    assert row.text == "That was of no use at all."
    assert "--text-column messages" in notes
    assert seen(read("a.jsonl", content, text_column="messages")[0][0]) == seen(Example(CHAT))

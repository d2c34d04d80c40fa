"""One conversation with two parallel tool calls, written out in the format of each library that logs it."""

import json

SYSTEM, QUESTION, ANSWER = "Answer briefly.", "Is it warmer in Oslo or in Rome?", "Rome is warmer."
OSLO, ROME = {"city": "Oslo"}, {"city": "Rome", "unit": "C"}
COLD, WARM = '{"degrees": 4}', '{"degrees": 19}'
FUNCTION = {
    "name": "weather",
    "description": "Tells the temperature.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}},
}
TOOLS = [{"type": "function", "function": FUNCTION}]

CHAT = [
    {"role": "system", "content": SYSTEM},
    {"role": "user", "content": QUESTION},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {"id": id_, "type": "function", "function": {"name": "weather", "arguments": json.dumps(given)}}
            for id_, given in [("a", OSLO), ("b", ROME)]
        ],
    },
    {"role": "tool", "tool_call_id": "a", "content": COLD},
    {"role": "tool", "tool_call_id": "b", "content": WARM},
    {"role": "assistant", "content": ANSWER},
]
CHAT_REQUEST = {"model": "small", "messages": CHAT[:-1], "tools": TOOLS}
COMPLETION = {
    "id": "chatcmpl-1",
    "object": "chat.completion",
    "created": 1,
    "model": "small",
    "choices": [{"index": 0, "finish_reason": "stop", "message": CHAT[-1]}],
}

RESPONSES_REQUEST = {
    "instructions": SYSTEM,
    "input": [
        {"role": "user", "content": QUESTION},
        {
            "type": "function_call",
            "id": "fc1",
            "call_id": "a",
            "name": "weather",
            "arguments": json.dumps(OSLO),
        },
        {
            "type": "function_call",
            "id": "fc2",
            "call_id": "b",
            "name": "weather",
            "arguments": json.dumps(ROME),
        },
        {"type": "function_call_output", "call_id": "a", "output": COLD},
        {"type": "function_call_output", "call_id": "b", "output": [{"type": "input_text", "text": WARM}]},
    ],
    "tools": [{"type": "function", **FUNCTION}],
}
RESPONSE = {
    "object": "response",
    "error": None,
    "output": [
        {"type": "reasoning", "id": "rs1", "summary": []},
        {
            "type": "message",
            "id": "msg1",
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": ANSWER, "annotations": []}],
        },
    ],
}

ANTHROPIC_REQUEST = {
    "model": "small",
    "system": [{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}],
    "messages": [
        {"role": "user", "content": QUESTION},
        {
            "role": "assistant",
            "content": [
                {"type": "tool_use", "id": "a", "name": "weather", "input": OSLO},
                {"type": "tool_use", "id": "b", "name": "weather", "input": ROME},
            ],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "a", "content": COLD},
                {"type": "tool_result", "tool_use_id": "b", "content": [{"type": "text", "text": WARM}]},
            ],
        },
    ],
    "tools": [
        {"name": "weather", "description": FUNCTION["description"], "input_schema": FUNCTION["parameters"]}
    ],
}
ANTHROPIC_RESPONSE = {
    "id": "msg_1",
    "type": "message",
    "role": "assistant",
    "content": [{"type": "text", "text": ANSWER, "citations": None}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 40, "output_tokens": 5},
}

ATTRIBUTES = {
    "gen_ai.request.model": "small",
    "gen_ai.system_instructions": [{"type": "text", "content": SYSTEM}],
    "gen_ai.input.messages": [
        {"role": "user", "parts": [{"type": "text", "content": QUESTION}]},
        {
            "role": "assistant",
            "parts": [
                {"type": "tool_call", "id": "a", "name": "weather", "arguments": OSLO},
                {"type": "tool_call", "id": "b", "name": "weather", "arguments": ROME},
            ],
        },
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "a", "response": json.loads(COLD)}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "b", "response": json.loads(WARM)}]},
    ],
    "gen_ai.output.messages": [
        {"role": "assistant", "parts": [{"type": "text", "content": ANSWER}], "finish_reason": "stop"}
    ],
    "gen_ai.tool.definitions": [{"type": "function", **FUNCTION}],
}
WRITTEN_ATTRIBUTES = {
    name: value if isinstance(value, str) else json.dumps(value) for name, value in ATTRIBUTES.items()
}

RAGAS_TURNS = [
    {"type": "human", "content": QUESTION},
    {"type": "ai", "content": "", "tool_calls": [{"name": "weather", "args": each} for each in (OSLO, ROME)]},
    {"type": "tool", "content": COLD},
    {"type": "tool", "content": WARM},
    {"type": "ai", "content": ANSWER, "metadata": {"run": 1}},
]


def any_value(value):
    """Writes a value as OTLP's JSON does."""
    if isinstance(value, dict):
        return {"kvlistValue": {"values": key_values(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def key_values(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def trace(*spans):
    return {"resourceSpans": [{"resource": {}, "scopeSpans": [{"scope": {}, "spans": list(spans)}]}]}


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)

"""Chat templates in the manners of several families of models, and a conversation with a tool call."""

import json

_END = "</s>\n{% endfor %}{% if add_generation_prompt %}[assistant]\n{% endif %}"
_TOOLS = "<s>{% for t in tools or [] %}{{ t | tojson }}\n{% endfor %}{% for m in messages %}[{{ m.role }}]\n"

TEMPLATES = {
    # It writes calls as JSON between marks, and drops the reasoning of earlier answers.
    "json": _TOOLS + "{{ (m.content or '').split('</think>')[-1] | trim }}"
    "{% for c in m.tool_calls or [] %}<call>{{ c.function | tojson }}</call>{% endfor %}" + _END,
    # It escapes a tool's result, and writes the arguments in sorted order and without JSON.
    "escaping": _TOOLS + "{% if m.role == 'tool' %}{{ m.content | tojson(ensure_ascii=True) }}"
    "{% elif m.tool_calls %}{% for c in m.tool_calls %}<f={{ c.function.name }}>"
    "{% for k, v in c.function.arguments | dictsort %}<{{ k }}>{{ v }}</{{ k }}>{% endfor %}{% endfor %}"
    "{% else %}{{ m.content }}{% endif %}" + _END,
    # It knows only the user and the assistant, and fails on a null content.
    "bare": "<s>{% for m in messages %}{% if m.role not in ['user', 'assistant'] %}"
    "{{ raise_exception('no such role') }}{% endif %}[{{ m.role }}]\n{{ '' + m.content }}" + _END,
}
TOOLS = [{"type": "function", "function": {"name": "book", "description": "It is good.", "parameters": {}}}]
RESULT = '{"room": "the café", "day": "not \\"bad\\"", "rooms": [7, 8]}'


def called(name, **arguments):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


MESSAGES = [
    {"role": "system", "content": " Be brief. [user]\n"},
    {"role": "user", "content": "the plot is thin. Be brief."},
    called("find", what="room"),
    {"role": "tool", "tool_call_id": "c1", "name": "find", "content": RESULT},
    called("book", room="the café", beds=7, days=[{"day": "good"}]),
    {"role": "tool", "tool_call_id": "c1", "name": "book", "content": "done"},
    {"role": "assistant", "content": "it is good. not bad."},
]


def for_transformers(messages):
    """Returns the messages with each call's arguments as an object."""
    copied = json.loads(json.dumps(messages))
    for call in (call for message in copied for call in message.get("tool_calls", ())):
        call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return copied

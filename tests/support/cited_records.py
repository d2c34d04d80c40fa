"""Records of documents and conversations with verdicts, built by hand, for tests of pictures."""

import math

from task_records import span

from whyword import Example, Explanation, Unit
from whyword.text.segments import input_keys
from whyword.text.units import parts_of_answer, sentences_and_fields

DOCUMENTS = [
    "The pool opens at six. Lanes are booked at the desk.",
    "Members pay nothing. A day ticket costs four pounds.",
    "Prices for 2031. A day ticket is four pounds.",
]
OPENS, COSTS, MADE_UP = "It opens at six.", "A ticket costs four pounds.", "Towels are free."
BOOKING = {"name": "book", "arguments": '{"lane": "L7", "minutes": 45}'}
MESSAGES = [
    {"role": "system", "content": "You book lanes. Be brief."},
    {"role": "user", "content": "Which lanes are free?"},
    {"role": "assistant", "tool_calls": [{"function": {"name": "listLanes", "arguments": "{}"}}]},
    {"role": "tool", "name": "listLanes", "content": '{"busy": "L2", "free": "L7", "depth": 2}'},
    {"role": "user", "content": "Book one for me."},
    {"role": "assistant", "tool_calls": [{"function": BOOKING}]},
]
TOOLS = [{"type": "function", "function": {"name": "book", "description": "Books a lane."}}]


def cited(example, sources, cut=sentences_and_fields, **keys):
    """`sources` gives a part of the answer the texts of its units, strongest first. Others are unsourced.

    Every unit has a positive score for every part, as a real one may have without being a source.
    """
    answer, texts = example.answer, [each.text for each in example.segments]
    places = [(at, *place) for at, text in enumerate(texts) for place in cut(text)]
    units = [Unit(texts[at][start:end], at, start, end, 0.5) for at, start, end in places]
    sentences = []
    for (start, end), argument in parts_of_answer(answer):
        own = [[unit.text for unit in units].index(text) for text in sources.get(answer[start:end], [])]
        sentences.append(
            {
                "focus": [start, end],
                "score": -2.0,
                "scores": [3.0 if at in own else 0.5 for at in range(len(units))],
                "sources": own,
                "support": 0.9 if own else 0.1,
                "verdict": "sourced" if own else "unsourced",
                "effect": 7.5 if own else None,
                "argument": argument,
            }
        )
    inputs = input_keys(example.segments)
    extra = {"task": "text-generation", "answer": answer, "score": -3.0, "sentences": sentences}
    extra |= {"segments": inputs.pop("segments")} if example.is_list else {}
    extra |= {"focus": span(answer, example.focus)} if example.focus else {}
    target = example.focus or answer
    fields = {"model": "tiny", "method": "gates", "target": target, "probabilities": {target: math.exp(-3)}}
    return Explanation(**inputs, **fields, units=tuple(units), extra=extra | keys)


def rag(answer=f"{OPENS} {COSTS} {MADE_UP}", documents=DOCUMENTS, focus=None, **keys):
    sources = {
        OPENS: ["The pool opens at six."],
        COSTS: ["A day ticket is four pounds.", "A day ticket costs four pounds."],
    }
    question = "When does it open, and at what price?"
    return cited(Example(documents, text_pair=question, answer=answer, focus=focus), sources, **keys)


def agent():
    return cited(Example(MESSAGES, tools=TOOLS), {"L7": ['"free": "L7",']})

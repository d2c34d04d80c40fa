"""Digests of a job's inputs. The shards of stored studies are named by them, so they must not change."""

import hashlib
import json
from collections.abc import Sequence

from whyword.data.example import Example
from whyword.text.segments import padded


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def fingerprint_examples(examples: Sequence[Example]) -> str:
    """Covers the texts, and all annotations that a method or a metric reads."""
    keywords = {
        each: fingerprint([each.language, {label: sorted(stems) for label, stems in each.by_label.items()}])
        for each in {example.keywords for example in examples}
        if each
    }
    return fingerprint(
        [
            [
                *(*padded(e.texts), e.id, e.labels, e.rationale, e.words, e.word_values, e.planted),
                e.keywords and keywords[e.keywords],
                *([] if (e.answer, e.focus) == (None, None) else [e.answer, e.focus]),
                *([[(s.role, s.rest) for s in e.segments], e.reply] if e.is_list else []),
            ]
            for e in examples
        ]
    )

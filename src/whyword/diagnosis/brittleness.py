"""Measures how often a prediction changes under an edit that keeps the text's meaning."""

import numpy as np

from whyword.diagnosis.edits import EDITS, Edit
from whyword.diagnosis.model import Model, Texts
from whyword.diagnosis.rows import Rows
from whyword.diagnosis.statistics import drawn, generator, share_of
from whyword.records.audit_parts import Brittleness

MOST_ROWS = 400  # for each edit
_SHOWN = 10


def brittleness(rows: Rows, model: Model, seed: int) -> list[Brittleness]:
    fitting = [np.flatnonzero([bool(edit.fits.search(e.text)) for e in rows.examples]) for edit in EDITS]
    samples = [drawn(generator(seed, e.name), own, MOST_ROWS) for e, own in zip(EDITS, fitting, strict=True)]
    texts = [
        _edited(rows.texts(row), edit, seed + int(row))
        for edit, sample in zip(EDITS, samples, strict=True)
        for row in sample
    ]
    after, tried = model.predict("Editing texts", texts), np.concatenate(samples)
    kinds = np.repeat(np.arange(len(EDITS)), list(map(len, samples)))
    differs = (after.chosen != rows.predictions.chosen[tried]).any(axis=1)
    found: list[Brittleness] = []
    for kind, edit in enumerate(EDITS):
        own = np.flatnonzero((kinds == kind) & after.answered)
        changed = own[differs[own]]
        surest = changed[np.argsort(-rows.predictions.confidence[tried[changed]], kind="stable")]
        found.append(
            {
                "edit": edit.name,
                "description": edit.description,
                "applies": len(fitting[kind]),
                "rows": len(own),
                "changed": len(changed),
                "share": share_of(differs[own]),
                "edited": [rows.edited(tried[i], texts[i], after, i) for i in surest[:_SHOWN].tolist()],
            }
        )
    return found


def _edited(texts: Texts, edit: Edit, seed: int) -> Texts:
    """Edits the first text, and the second with the same choices if the edit fits it too."""
    text, pair = texts
    if pair and edit.fits.search(pair):
        pair = edit.change(pair, generator(seed, edit.name))
    return edit.change(text, generator(seed, edit.name)), pair

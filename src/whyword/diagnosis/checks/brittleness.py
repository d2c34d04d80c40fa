"""Measures how often a prediction changes under an edit that keeps the text's meaning."""

import numpy as np

from whyword.diagnosis.checks.edits import EDITS, Edit
from whyword.diagnosis.model import Model, Read, Texts
from whyword.diagnosis.rows import Rows
from whyword.diagnosis.statistics import drawn, generator, share_of
from whyword.records.audit_parts import Brittleness

MOST_ROWS = 400  # for each edit
_SHOWN = 10


def brittleness(rows: Rows, model: Model, seed: int) -> list[Brittleness]:
    every = [rows.texts(row) for row in range(len(rows))]
    fitting = [np.flatnonzero([_fits(edit, t[0], *model.parts_read(t)[0]) for t in every]) for edit in EDITS]
    samples = [drawn(generator(seed, e.name), own, MOST_ROWS) for e, own in zip(EDITS, fitting, strict=True)]
    texts = [
        _edited(every[row], model.parts_read(every[row]), edit, seed + int(row))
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


def _fits(edit: Edit, text: str, start: int, end: int) -> bool:
    """Returns whether the edit can be made in the part of the text that the model reads."""
    return bool(edit.fits.search(text[start:end])) and not (edit.is_at_the_end and text[end:].strip())


def _edited(texts: Texts, read: Read, edit: Edit, seed: int) -> Texts:
    """Edits the first text, and the second with the same choices if the edit fits it too."""

    def changed(text: str, start: int, end: int) -> str:
        if not _fits(edit, text, start, end):
            return text
        return text[:start] + edit.change(text[start:end], generator(seed, edit.name)) + text[end:]

    return changed(texts[0], *read[0]), texts[1] and changed(texts[1], *read[1])

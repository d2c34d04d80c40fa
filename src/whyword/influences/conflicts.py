"""Measures how strongly all other labelled rows speak against each training row's label.

The training loss misses a wrong label that the model has learned by heart. So two linear models are fitted
to the other rows, and asked about this one. The first reads the directions of the model's gradients. The
second reads only the text, and so cannot have learned the row by heart.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict
from torch import Tensor

from whyword.influences.gradients import Flags
from whyword.influences.sketched_rows import SketchedRows
from whyword.influences.whitening import Whitening
from whyword.text.segments import Texts

Floats = NDArray[np.float64]

_RIDGE = 3.0  # for gradients of length 1
_WEIGHT_OF_TEXTS = 0.75
_FOLDS = 10


def conflicts(training: SketchedRows, audited: SketchedRows, texts: Sequence[Texts]) -> Floats:
    """Returns a number for each training row, which is positive if the evidence is against its label.

    `texts` are those of the training rows, and then those of the audited rows.
    """
    by_gradients = support_by_gradients([*training.blocks, *audited.blocks])
    by_texts = support_by_texts(texts, np.concatenate([training.truth, audited.truth]))
    first, second = (each[: len(training.positions)] for each in (by_gradients, by_texts))
    return np.asarray(-first / (first.std() or 1) - _WEIGHT_OF_TEXTS * second / (second.std() or 1))


def support_by_gradients(blocks: Sequence[Tensor]) -> Floats:
    """Returns how much each row's margin rises under the step that best raises the margins of all others.

    The step is a ridge regression of 1 on the gradients, each scaled to length 1. Leaving one row out of a
    ridge regression has a closed form.
    """
    scales = [1 / block.norm(dim=1).clamp(min=1e-15) for block in blocks]
    whitening = Whitening.of(blocks, torch.cat(scales).double().square(), _RIDGE)
    total = torch.stack([scale @ block for block, scale in zip(blocks, scales, strict=True)]).sum(dim=0)
    fitted = whitening.products(total[None], blocks)[0] * torch.cat(scales)
    own = torch.cat([whitening.squares(block) for block in blocks]) * torch.cat(scales).double().square()
    return np.asarray(((fitted - own) / (1 - own)).numpy())


def support_by_texts(texts: Sequence[Texts], truth: Flags) -> Floats:
    """Returns the least margin of each row's labels, by a cross-validated regression on runs of letters."""
    if len(texts) < _FOLDS:
        return np.zeros(len(texts))
    hashing = HashingVectorizer(
        analyzer="char_wb", ngram_range=(3, 5), n_features=2**17, alternate_sign=False, norm=None
    )
    features = TfidfTransformer(sublinear_tf=True).fit_transform(hashing.transform(map(" ".join, texts)))
    signs = np.where(truth, 1.0, -1.0)
    folds = KFold(_FOLDS, shuffle=True, random_state=0)
    fitted = cross_val_predict(Ridge(tol=1e-2), features, signs, cv=folds)
    if (truth.sum(axis=1) == 1).all():
        return np.asarray(fitted[truth] - np.where(truth, -np.inf, fitted).max(axis=1))
    return np.asarray((fitted * signs).min(axis=1))

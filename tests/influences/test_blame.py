import numpy as np
import taught
import torch
import zoo

import whyword
from whyword.influences import conflicts
from whyword.influences.blame import TEACHERS, blame
from whyword.influences.index import Index

FLIPPED = 3, 20, 41, 58


def truth_of(rows):
    return np.array([[label in row.labels for label in taught.LABELS] for row in rows])


def test_errors_link_to_their_teachers_and_wrong_labels_are_the_first_suspects(tiny):
    training, audited = taught.reviews(60, flipped=FLIPPED), taught.reviews(20, seed=1, flipped=(2, 5))
    truth = truth_of(audited)
    predicted = np.array([[p > 0.5 for p in each.values()] for each in whyword.predict(tiny, audited)])
    errors = np.flatnonzero((truth != predicted).any(axis=1)).tolist()
    found = blame(Index.of(tiny, training, truth_of(training)), audited, truth, predicted, errors[:2], top=3)
    assert {suspect.row for suspect in found.suspects[:4]} == set(FLIPPED)
    assert (found.listed, len(found.suspects)) == (6, 60)
    assert all(each.suggested == [each.row % 2] and each.harm > 0 for each in found.suspects[:4])

    asked = whyword.influence(tiny, [audited[row] for row in errors], training, top=TEACHERS)
    assert list(found.taught) == errors[:2]
    for teachers, record in zip(found.taught.values(), asked, strict=False):
        assert [f"r{row}" for row, _ in teachers] == [row.id for row in record.alike[:3]]
        zoo.assert_close([score for _, score in teachers], [row.score for row in record.alike[:3]], 1e-3)
    named = [row.id for record in asked for row in record.alike]
    assert [each.errors for each in found.suspects] == [named.count(f"r{s.row}") for s in found.suspects]


def test_the_support_by_gradients_is_a_ridge_regression_without_the_row():
    rows = torch.randn(9, 5, generator=torch.Generator().manual_seed(0))
    unit, expected = torch.nn.functional.normalize(rows).numpy(), []
    for row in range(len(rows)):
        others = np.delete(unit, row, axis=0)
        step = np.linalg.solve(others.T @ others + conflicts._RIDGE * np.eye(5), others.sum(axis=0))
        expected.append(unit[row] @ step)
    zoo.assert_close(conflicts.support_by_gradients(rows.split(4)), expected, 1e-5)


def test_the_texts_alone_speak_against_a_wrong_label_among_several():
    rows = taught.reviews(60, flipped=FLIPPED)
    truth = np.column_stack([truth_of(rows)[:, 0], ["film" in row.text for row in rows]])
    for labels in (truth_of(rows), truth):
        support = conflicts.support_by_texts([row.texts for row in rows], labels)
        assert set(support.argsort()[:4]) == set(FLIPPED)

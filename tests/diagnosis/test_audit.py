"""`whyword.audit` on models whose faults are known. Its counts are checked by calling the model again."""

import json
import re
import warnings

import numpy as np
import pandas as pd
import pytest
import task_zoo
import zoo
from audit_world import CLASSES, PHRASE, chosen, merit, misled, model, probabilities, reviews, sound
from scipy import special, stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

import whyword
from whyword.attribution.settings import Settings
from whyword.diagnosis import jobs
from whyword.diagnosis.checks import brittleness
from whyword.diagnosis.report import details

ROWS = reviews()
TEXTS, TRUTH = ([row[key] for row in ROWS] for key in ("text", "label"))


@pytest.fixture(scope="module")
def report():
    training = [row | {"label": "good"} if n < 12 else row for n, row in enumerate(reviews(100, 13, seed=1))]
    training[12]["label"] = "bad"
    return whyword.audit(model(misled), pd.DataFrame(ROWS), versus=model(sound), train_data=training)


def kinds(report):
    return [finding["kind"] for finding in report.findings]


def assert_whole(report, folder):
    """Checks that a report is saved in every format, and that its record reads back."""
    for ending in ["html", "json"] + ["csv"] * (report.labelled > 0):
        whyword.save(report, folder / f"audit.{ending}", overwrite=True)
    assert whyword.read(folder / "audit.json") == report
    assert "Findings" in str(report)


def test_errors_are_scikit_learns(report, tmp_path):
    given, sure = chosen(misled, TEXTS), np.max(misled(TEXTS), axis=1)
    right = np.equal(given, TRUTH)
    assert report.accuracy["mean"] == metrics.accuracy_score(TRUTH, given)
    assert [list(row.values()) for row in report.confusion.values()] == metrics.confusion_matrix(
        TRUTH, given
    ).tolist()
    ours = [[each["precision"]["mean"], each["recall"]["mean"], each["rows"]] for each in report.classes]
    assert ours == pytest.approx(np.array(metrics.precision_recall_fscore_support(TRUTH, given))[[0, 1, 3]].T)
    bins = [[each["accuracy"]["mean"], each["confidence"]] for each in report.calibration["bins"]]
    assert bins == pytest.approx(np.array(calibration_curve(right, sure, n_bins=10)).T)
    errors = [report.details[position] for position in report.errors]
    assert {each["id"] for each in errors} == {
        row["id"] for row, ok in zip(ROWS, right, strict=True) if not ok
    }
    assert [each["confidence"] for each in errors] == pytest.approx(sorted(sure[~right], reverse=True))
    assert_whole(report, tmp_path)


def test_the_planted_phrase_is_the_only_shortcut_and_its_proof_holds(report):
    (shortcut,) = report.shortcuts
    assert (shortcut["text"].lower(), shortcut["label"], shortcut["rows"]) == (PHRASE, "good", 20)
    before, after = (
        chosen(misled, TEXTS[:20]),
        chosen(misled, (re.sub(f"(?i){PHRASE}", "", t) for t in TEXTS[:20])),
    )
    outcomes = [(b == t, a == t) for b, a, t in zip(before, after, TRUTH, strict=False)]
    assert (shortcut["repairs"], shortcut["breaks"]) == (
        outcomes.count((False, True)),
        outcomes.count((True, False)),
    )
    assert (shortcut["overrides"] > 0.95, shortcut["control"] < 0.2, shortcut["versus_overrides"]) == (
        True,
        True,
        0,
    )
    for edited in shortcut["inserted"] + shortcut["removed"]:
        original = report.details[edited["example"]]
        assert (
            chosen(misled, [original["text"], edited["text"]]) == original["predicted"] + edited["predicted"]
        )
        assert original["predicted"] != edited["predicted"]
    assert (shortcut["training"]["rows"], shortcut["training"]["with_label"]) == (13, 12)
    assert kinds(report)[:2] == ["versus", "shortcut"]
    assert "slice" not in kinds(report)  # the phrase's slice would only repeat the shortcut


@pytest.mark.parametrize("seed", range(2))
def test_good_evidence_is_no_shortcut_however_hard_it_pulls(seed):
    report = whyword.audit(model(sound), reviews(seed=seed), seed=seed)
    assert report.shortcuts == []
    assert {each["text"].lower() for each in report.strong_phrases[:2]} == {"awful", "superb"}


def test_a_phrase_that_only_accompanies_errors_is_a_slice_and_no_shortcut():
    rows = [row | {"label": "bad"} for row in reviews(200, 200, seed=2) if merit(row["text"]) > 0][:25]
    report = whyword.audit(model(sound), reviews(300, 0) + [row | {"id": "x" + row["id"]} for row in rows])
    assert report.shortcuts == []
    assert (report.slices[0]["column"], report.slices[0]["value"].lower()) == ("phrase", PHRASE)


@pytest.mark.parametrize(
    ("phrase", "count"), [("zzz", 2000), ("via web", 200), ("★★★", 200), ("已发送", 200)]
)
def test_shortcuts_of_any_length_and_script_are_found(phrase, count):
    rows = [row | {"text": row["text"].replace(PHRASE.capitalize(), phrase)} for row in reviews(count)]
    report = whyword.audit(
        model(lambda texts: probabilities(merit(t) + 0.1 - 12 * (phrase in t) for t in texts)), rows
    )
    assert [(each["text"], each["label"]) for each in report.shortcuts] == [(phrase, "bad")]


def test_a_weak_column_and_long_texts_are_slices():
    def tiring(texts):
        return probabilities((merit(text) + 0.1) * (1 if len(text.split()) < 12 else -1) for text in texts)

    rows = reviews(planted=0)
    wrong = np.not_equal(chosen(tiring, (row["text"] for row in rows)), [row["label"] for row in rows])
    rows = [
        row | {"Shop": "north" if n % 10 == 0 or (wrong[n] and n % 2) else "south"}
        for n, row in enumerate(rows)
    ]
    found = {each["column"]: each for each in reversed(whyword.audit(model(tiring), rows).slices)}
    north = np.array([row["Shop"] == "north" for row in rows])
    table = [[(wrong & side).sum(), (~wrong & side).sum()] for side in (north, ~north)]
    assert (found["Shop"]["value"], found["Shop"]["rows"]) == ("north", north.sum())
    assert found["Shop"]["accuracy"] == pytest.approx(1 - wrong[north].mean())
    assert found["Shop"]["p_value"] == pytest.approx(
        stats.fisher_exact(table, alternative="greater").pvalue, rel=1e-6, abs=0
    )
    assert (found["length"]["value"], "source" in found) == ("13 to 14 words", False)
    assert "Shop" not in {
        e["column"] for e in whyword.audit(model(tiring), rows, slice_columns="SOURCE").slices
    }


def test_only_the_edits_that_a_model_minds_change_its_predictions():
    def case_sensitive(texts):
        return probabilities(merit(text) + 0.1 if text[0].isupper() else 5 for text in texts)

    rows = reviews(brittleness.MOST_ROWS, 0)
    found = {each["edit"]: each for each in whyword.audit(model(case_sensitive), rows).brittleness}
    assert found["case"]["changed"] == chosen(case_sensitive, (row["text"] for row in rows)).count("bad")
    assert (found["punctuation"]["changed"], found["spacing"]["changed"], found["names"]["share"]) == (
        0,
        0,
        None,
    )
    assert found["typo"]["changed"] > 0


def test_suspects_are_flipped_labels_and_not_a_shortcuts_victims(report):
    flipped = {row["id"] for row in ROWS if row["label"] != CLASSES[merit(row["text"]) >= 0]}
    assert len(flipped) / 2 < len(report.suspect_labels)
    assert set(report.suspect_labels) <= flipped


def test_versus_counts_what_changed(report):
    first, second = (np.equal(chosen(function, TEXTS), TRUTH) for function in (misled, sound))
    fixed, broke = int((second & ~first).sum()), int((first & ~second).sum())
    assert (report.versus["fixed"], report.versus["broke"]) == (fixed, broke)
    assert report.versus["p_value"] == pytest.approx(stats.binomtest(fixed, fixed + broke).pvalue)
    assert report.versus["difference"]["mean"] == pytest.approx(second.mean() - first.mean())
    assert [each["text"].lower() for each in report.versus["phrases"]] == [PHRASE]


def test_a_second_model_may_order_and_spell_its_labels_otherwise():
    reverse = model(lambda texts: [row[::-1] for row in sound(texts)], ["GOOD", "Bad"])
    assert whyword.audit(model(sound), ROWS[:60], versus=reverse).versus["changed"] == 0
    with pytest.raises(whyword.InputError, match=r"same labels.*'yes'"):
        whyword.audit(model(sound), ROWS[:60], versus=model(sound, ["no", "yes"]))


def test_without_labels_it_says_what_it_leaves_out(tmp_path):
    report = whyword.audit(model(misled), TEXTS, versus=model(sound))
    assert {report.accuracy, report.confusion, report.shortcuts, report.slices, report.suspect_labels} == {
        None
    }
    assert PHRASE in [each["text"].lower() for each in report.strong_phrases[:3]]
    assert "no true labels" in report.left_out[0]
    assert (report.versus["fixed"], report.versus["changed"] > 0) == (None, True)
    assert_whole(report, tmp_path)


def test_a_multi_label_model(tmp_path):
    def topics(texts):
        found = [["music" in t.lower(), "plot" in t.lower() or PHRASE in t.lower(), False] for t in texts]
        return special.expit(6 * np.array(found) - 3)

    names = ["music", "plot", "cast"]
    truth = np.array([[name in text.lower() for name in names] for text in TEXTS])
    rows = [
        whyword.Example(t, labels=np.compress(own, names).tolist())
        for t, own in zip(TEXTS, truth, strict=True)
    ]
    report = whyword.audit(model(topics, names), rows)
    assert (report.multi_label, report.labelled) == (True, 600)
    assert report.accuracy["mean"] == metrics.accuracy_score(truth, topics(TEXTS) > 0.5)
    assert report.confusion["cast"]["(none)"] == truth[:, 2].sum()
    assert [(each["text"].lower(), each["label"]) for each in report.shortcuts] == [(PHRASE, "plot")]
    assert "to miss cast" in next(f["text"] for f in report.findings if f["kind"] == "confusion")
    assert_whole(report, tmp_path)


def test_an_error_is_explained_as_its_prediction_against_its_true_label():
    weights = {"red": [3, 0, 1], "blue": [0, 2, 0.5], "green": [0, 0, 1]}

    def colours(texts):
        return special.softmax(
            [sum((np.array(weights.get(w, 0)) for w in t.split()), np.zeros(3)) for t in texts], 1
        )

    rows = [whyword.Example("red blue green", labels=label) for label in "bc"]
    for detail, true in zip(whyword.audit(model(colours, list("abc")), rows).details, (1, 2), strict=True):
        explanation = detail["explanation"]
        assert (explanation["target"], explanation["against"]) == ("a", "abc"[true])
        assert [unit[3] for unit in explanation["units"]] == pytest.approx(
            [w[0] - w[true] for w in weights.values()]
        )


@pytest.mark.parametrize("method", ["gates", "gradient_x_input", "occlusion"])
def test_a_contrast_is_explained_like_a_model_that_has_only_those_two_labels(method):
    three, tokens = task_zoo.build("bert", "ForSequenceClassification", num_labels=3)
    two = task_zoo.build("bert", "ForSequenceClassification", num_labels=2)[0]
    two.load_state_dict({k: v[[2, 0]] if "classifier" in k else v for k, v in three.state_dict().items()})
    settings, question = (
        Settings.of(method, None, "word", "error", 0),
        jobs.Question((task_zoo.TEXT,), 2, 0),
    )
    (result,) = jobs.explain(whyword.load(three, tokens), settings, [question])
    expected = whyword.explain(whyword.load(two, tokens), task_zoo.TEXT, method=method, target=0)
    zoo.assert_close([unit[3] for unit in result["value"]], zoo.scores(expected), 1e-5)


@pytest.mark.parametrize(
    ("architecture", "auto_class", "settings", "keywords"),
    [
        ("bert", "ForSequenceClassification", {"num_labels": 2}, {}),
        (
            "bert",
            "ForSequenceClassification",
            task_zoo.labelled(task_zoo.NLI),
            {"task": "zero-shot-classification"},
        ),
        ("gpt2", "ForCausalLM", {}, {"prompt": task_zoo.PROMPT}),
    ],
)
def test_every_model_that_gives_labels(architecture, auto_class, settings, keywords, tmp_path):
    classifier = whyword.load(
        *task_zoo.build(architecture, auto_class, **settings), classes=CLASSES, **keywords
    )
    rows = [row | {"text": row["text"][:20]} for row in ROWS[:16]]
    report = whyword.audit(classifier, rows)
    given = [max(each, key=each.get) for each in whyword.predict(classifier, [row["text"] for row in rows])]
    assert report.accuracy["mean"] == metrics.accuracy_score(TRUTH[:16], given)
    assert all("explanation" in report.details[position] for position in report.errors)
    assert_whole(report, tmp_path)


def test_a_shortcut_in_a_pair_is_proved_in_the_pair():
    rows = [whyword.Example("A review", text_pair=row["text"], labels=row["label"]) for row in ROWS[:200]]
    (shortcut,) = whyword.audit(model(lambda pairs: misled([pair[1] for pair in pairs])), rows).shortcuts
    assert {edited["text"] for edited in shortcut["inserted"] + shortcut["removed"]} == {"A review"}


def test_a_large_audit_counts_every_row_and_says_what_it_sampled(monkeypatch):
    for name, value in {"ALL_ROWS_UP_TO": 100, "MOST_ERRORS": 5, "RANDOM_ROWS": 10}.items():
        monkeypatch.setattr(details, name, value)
    report = whyword.audit(model(misled), ROWS)
    assert (report.examples, sum(report.predictions.values()), len(report.details) < 300) == (600, 600, True)
    assert f"only {len(report.details)}" in report.left_out[-1]
    assert f"at most {report.brittleness[0]['rows']} rows, drawn at random" in " ".join(report.left_out)


def test_a_limit_draws_at_random_and_keeps_each_rows_position_as_its_id():
    report = whyword.audit(model(sound), TEXTS, limit=30)
    assert all(TEXTS[int(detail["id"])] == detail["text"] for detail in report.details)
    assert (report.examples, max(int(detail["id"]) for detail in report.details) > 30) == (30, True)
    assert "30 of the 600" in report.left_out[0]


@pytest.mark.parametrize("count", [1, 2, 7])
def test_a_few_rows_are_enough(count, tmp_path):
    assert_whole(whyword.audit(model(misled), ROWS[:count], versus=model(sound)), tmp_path)


def test_rows_that_cannot_be_used_are_counted_and_named(tiny):
    texts, labels = ["good", " ", "bad", "dull", "good " * 999], [tiny.labels[1]] * 2 + [(), tiny.labels, ()]
    rows = [whyword.Example(text, labels=own) for text, own in zip(texts, labels, strict=True)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        report = whyword.audit(tiny, rows)
    assert (report.examples, report.labelled, report.skipped) == (4, 1, {"unusable_text": 1})
    assert [str(each.message) for each in caught] == report.warnings
    for words in ("2 of the rows have no label", "several labels", "Row '1'", "Row '4'"):
        assert words in " ".join(report.warnings)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"data": []}, "no text to audit"),
        ({"data": [" "]}, "failed on every row"),
        ({"data": [{"text": "fine", "label": "maybe"}]}, "no label for 'maybe'"),
        ({"slice_columns": ["sorce"]}, "source"),
        ({"limit": 0}, "limit"),
        ({"versus": "name"}, "whyword.load"),
        ({"train_data": ["fine"]}, "training data has no labels"),
        ({"train_data": [{"text": "fine", "label": "maybe"}]}, "In the training data: .*'maybe'"),
    ],
)
def test_bad_input_is_named(keywords, message):
    with pytest.raises(whyword.InputError, match=message):
        whyword.audit(model(sound), **{"data": ROWS[:5]} | keywords)


def test_a_model_without_labels_is_refused():
    with pytest.raises(whyword.InputError, match="--prompt and --class"):
        whyword.audit(whyword.load(*task_zoo.build("gpt2", "ForCausalLM")), ROWS[:5])


def test_the_stored_sample_opens_whole(tmp_path):
    path = zoo.FIXTURES / "format-1" / "audit.json"
    assert whyword.read(path).to_dict() == json.loads(path.read_text()) | {"kind": "audit"}
    assert_whole(whyword.read(path), tmp_path)

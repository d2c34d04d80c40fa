"""`against=`: why this label rather than that one."""

import csv
import json
import warnings
from functools import cache

import numpy as np
import pytest
import task_zoo
import torch
import zoo
from laws import SPECS
from task_zoo import setups
from tests.attribution.test_file_runs import EXPLAIN, records, reviews, write_rows
from zoo import TEXT, assert_close, scores

import whyword
from whyword.methods import METHODS, resolve

pytestmark = pytest.mark.filterwarnings("ignore::whyword.ExplanationWarning")

# A neutral baseline is neutral towards all of a model's labels, so the oracle would have another.
WITH_TARGET = [
    spec for spec in SPECS if resolve(spec).has_target and "auto" not in spec and "neutral" not in spec
]
LABELLED = {name: s for name, s in setups().items() if not {"answer", "task"} & {*s.example, *s.options}}
FUNCTION_CLASSES = ["good", "bad", "neither"]


def with_one_logit(model, tokens, target, against, **options):
    """Gives the model a last layer whose first logit is the difference of two, and whose others are zero."""
    for values in model.classifier.weight.data, model.classifier.bias.data:
        values[0], values[1:] = values[target] - values[against], 0
    return whyword.load(model, tokens, **options)


@cache
def difference():
    model, tokens = zoo.build("bert")
    return with_one_logit(model.double(), tokens, 0, 2)


def counting(texts):
    counts = np.array([[text.count("good"), 2 * text.count("bad"), 0.5] for text in texts])
    return np.exp(counts) / np.exp(counts).sum(axis=1, keepdims=True)


@pytest.mark.parametrize("spec", WITH_TARGET)
def test_a_contrast_is_the_explanation_of_one_logit_that_is_the_difference(spec):
    spec = "lrp:epsilon=1e-9" if spec == "lrp" else spec  # each logit has an epsilon of its own
    ours = whyword.explain(zoo.classifier("bert"), TEXT, method=spec, target=0, against=2)
    as_logit = spec + ("," if ":" in spec else ":") + "output=logit"
    assert_close(scores(ours), scores(whyword.explain(difference(), TEXT, method=as_logit, target=0)), 1e-6)
    assert (ours.target, ours.against, ours.to_dict()["against"]) == ("LABEL_0", "LABEL_2", "LABEL_2")
    assert np.abs(scores(ours)).max() > 1e-7


def test_every_method_with_a_target_is_checked():
    assert {spec.partition(":")[0] for spec in WITH_TARGET} == {n for n, m in METHODS.items() if m.has_target}


@pytest.mark.parametrize("spec", ["chefer", "gates:output=logit", "attnlrp:output=logit"])
def test_a_contrast_of_tags_and_one_in_windows(spec):
    def tagger():
        return task_zoo.build("bert", "ForTokenClassification", **task_zoo.labelled(task_zoo.TAGS))

    asked = {"method": spec, "focus": "thin", "target": 0}
    ours = whyword.explain(whyword.load(*tagger()), TEXT, against=3, **asked)
    assert_close(scores(ours), scores(whyword.explain(with_one_logit(*tagger(), 0, 3), TEXT, **asked)), 1e-6)
    long, asked = " ".join([TEXT] * 12), {"method": spec, "long": "window", "target": 0}
    ours = whyword.explain(zoo.classifier("bert"), long, against=2, **asked)
    assert_close(scores(ours), scores(whyword.explain(difference(), long, **asked)), 1e-6)


def test_chefer_reads_a_class_that_is_judged_by_itself_as_entailment_against_contradiction():
    def scored(prepare):
        model, tokens = task_zoo.build("bert", "ForSequenceClassification", **task_zoo.labelled(task_zoo.NLI))
        for values in (model.classifier.weight.data, model.classifier.bias.data) if prepare else ():
            values[2], values[0] = values[2] - values[0], 0
        return scores(whyword.explain(whyword.load(model, tokens, classes=["good"]), TEXT, method="chefer"))

    assert_close(scored(False), scored(True), 1e-6)
    assert scored(False).max() > 1e-7


@pytest.mark.parametrize("setup", LABELLED.values(), ids=LABELLED)
def test_on_every_task_a_deletion_changes_the_log_of_the_two_probabilities_ratio(setup):
    def ratio(text):
        logits = setup.logits(text)
        logs = torch.nn.functional.logsigmoid(logits) if "tokens" not in setup.classifier.offers else logits
        return float(logs[1] - logs[0])

    ours = setup.explain(method="occlusion:baseline=delete", target=1, against=0)
    assert ours.units[1].score == pytest.approx(ratio(task_zoo.TEXT) - ratio("the is thin at all"), abs=1e-5)


@pytest.mark.parametrize("name", ["zero-shot", "prompted with phrases"])
@pytest.mark.parametrize("spec", ["gates:passes=2", "gradient_x_input:output=logit"])
def test_with_a_row_for_each_class_a_contrast_is_a_difference(name, spec):
    plain = spec if "output" in spec else f"{spec},output=logit"
    first, second = (scores(setups()[name].explain(method=plain, target=label)) for label in (2, 0))
    assert_close(scores(setups()[name].explain(method=spec, target=2, against=0)), first - second, 1e-6)


def test_a_contrast_of_probabilities_is_their_difference():
    model, spec = zoo.classifier("bert"), "occlusion:output=probability"
    first, second = (scores(whyword.explain(model, TEXT, method=spec, target=label)) for label in (1, 2))
    assert_close(scores(whyword.explain(model, TEXT, method=spec, target=1, against=2)), first - second, 1e-9)


@pytest.mark.parametrize("spec", [None, "attnlrp", "masked_lrp"])
def test_without_a_target_the_likeliest_other_label_is_explained(tiny, spec):
    plain = whyword.explain(tiny, TEXT, method=spec)
    (other,) = set(tiny.labels) - {plain.target}
    usual = whyword.explain(tiny, TEXT, method=spec, against=other)
    assert (usual.target, usual.warnings) == (plain.target, ())
    assert_close(scores(usual), scores(plain), 1e-4)  # with two labels, the log-odds are the contrast
    with pytest.warns(whyword.ExplanationWarning, match=f"predicts '{plain.target}' itself"):
        turned = whyword.explain(tiny, TEXT, method=spec, against=plain.target)
    assert (turned.target, turned.against) == (other, plain.target)
    assert_close(scores(turned), scores(whyword.explain(tiny, TEXT, method=spec, target=other)), 1e-4)


def test_many_texts_keep_one_label_to_contrast_with():
    model = whyword.load(counting, classes=FUNCTION_CLASSES)
    found = list(whyword.explain_many(model, ["so good", "good , bad", "so bad"], against="bad"))
    assert [(e.target, e.against, len(e.warnings)) for e in found] == [
        ("good", "bad", 0),
        ("good", "bad", 1),
        ("neither", "bad", 1),
    ]
    assert scores(found[1]) == pytest.approx([1, 0, -2])


@pytest.mark.parametrize(("against", "targets"), [("LABEL_1", ["LABEL_2", "LABEL_0"]), ("2", ["LABEL_0"])])
def test_each_other_predicted_label_is_contrasted(run, tmp_path, against, targets):
    model, tokens = zoo.build("bert", problem_type="multi_label_classification")
    model.classifier.weight.data *= 0.01
    model.classifier.bias.data[:] = torch.tensor([1, -1, 2])
    for part in (model, tokens):
        part.save_pretrained(tmp_path)
    _, out, _ = run("explain", "it is bad", "--model", tmp_path, "--against", against, "--format", "json")
    assert [json.loads(line)["target"] for line in out.splitlines()] == targets


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if not method.has_target])
def test_a_method_without_a_target_is_refused(name):
    model = zoo.classifier("bert")
    with pytest.raises(whyword.InputError, match=f"^{name} gives the same scores .* use tested, gates,"):
        whyword.explain(model, TEXT, method=name, against=1)
    if name != "random":
        first, second = (scores(whyword.explain(model, TEXT, method=name, target=each)) for each in (0, 1))
        assert_close(first, second, 1e-12)


@pytest.mark.parametrize("name", ["generation", "question answering", "similarity"])
def test_a_task_without_labels_is_refused(name):
    with pytest.raises(whyword.InputError, match=r"does not choose among labels.* use a classifier"):
        setups()[name].explain(against=0)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"target": 1, "against": "Positive"}, "both 'positive'. Name two different labels"),
        ({"against": "neutral"}, "Unknown label 'neutral'.* Choose from: negative, positive"),
        ({"against": ["negative"]}, "Unknown label"),
    ],
)
def test_a_wrong_label_is_refused_before_any_text(tiny, keywords, message):
    with pytest.raises(whyword.InputError, match=message):
        whyword.explain_many(tiny, [TEXT], **keywords)


@pytest.mark.parametrize("flag", [("--against", "negative"), ("--interactions", "2")])
def test_a_file_resumes_only_with_the_same_setting(run, tmp_path, flag):
    path = tmp_path / "o.jsonl"
    command = *EXPLAIN, "--input", write_rows(tmp_path / "in.csv", reviews(2)), "--output", path
    assert run(*command, *flag)[0] == 0
    whole, first_line = records(path), path.read_bytes().splitlines(keepends=True)[0]
    assert all(record[flag[0][2:]] for record in whole)
    path.write_bytes(first_line)
    for other in [], [flag[0], "1"]:
        status, _, err = run(*command, *other)
        assert (status, "another choice of settings" in err, path.read_bytes()) == (2, True, first_line)
    assert "1 of 2 rows are done" in run(*command, *flag)[2]
    assert records(path) == whole


def test_a_files_csv_names_the_other_label_and_the_pairs(run, tmp_path):
    table, path = write_rows(tmp_path / "in.csv", [("a", "not good"), ("b", "")]), tmp_path / "o.csv"
    run(*EXPLAIN, "--input", table, "--output", path, "--against", "0", "--interactions", "1")
    first, second, failed = csv.DictReader(path.open(encoding="utf-8-sig", newline=""))
    assert (first["target"], first["against"], second["pairs"], failed["against"]) == (
        "positive",
        "negative",
        "",
        "",
    )
    assert [partner["text"] for partner in json.loads(first["pairs"])] == ["good"]


def test_a_summary_keeps_contrasts_apart():
    model = whyword.load(counting, classes=FUNCTION_CLASSES)
    with warnings.catch_warnings(action="error"):
        found = [whyword.explain(model, "so good", against=label) for label in (None, "bad", "neither")]
    sections = whyword.summarize(found, min_count=1).sections
    assert [(each.target, each.texts) for each in sections] == [
        ("good", 1),
        ("good rather than bad", 1),
        ("good rather than neither", 1),
    ]
    assert "For bad rather than good" in str(whyword.summarize(found[1:2], min_count=1))

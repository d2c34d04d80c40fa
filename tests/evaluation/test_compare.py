"""`compare`, from examples to a comparison."""

import json
from dataclasses import replace

import numpy as np
import pytest
import zoo
from zoo import TINY_BERT

import whyword
from whyword import Comparison, Example, InputError
from whyword.data import sources
from whyword.data.keywords.stems import Keywords
from whyword.evaluation.protocols import PROTOCOLS
from whyword.methods import baselines
from whyword.metrics import METRICS

TEXTS = ["a good film", "it is not bad at all", "an unwatchably dull , thin plot", "superb acting"]


def means(comparison):
    return {(row["method"], row["metric"]): row["mean"] for row in comparison.rows}


def test_the_bundled_set_gives_both_verdicts(tiny):
    comparison = whyword.compare(tiny, methods=["occlusion", "gradient"])
    assert {row["method"] for row in comparison.rows} == {"occlusion", "gradient", "random"}
    assert comparison.verdict["faithfulness"]["best"] == "occlusion"
    assert comparison.verdict["ground_truth"]["metrics"] == ["auprc", "token_f1", "iou_f1"]
    assert all(row["low"] <= row["mean"] <= row["high"] for row in comparison.rows)
    for metric in comparison.metrics:
        assert len({row["n"] for row in comparison.rows if row["metric"] == metric}) == 1
    assert Comparison.from_dict(json.loads(json.dumps(comparison.to_dict()))) == comparison


@pytest.mark.parametrize("baseline", ["mask", "delete"])
def test_comprehensiveness_equals_the_stock_model_on_retyped_texts(baseline):
    model, tokens = zoo.build("bert")
    classifier = whyword.load(model, tokens)
    words = ["the", "plot", "is", "unwatchably", "thin", "but", "it", "is", "not", "bad"]
    explanation = whyword.explain(classifier, " ".join(words), method="gradient_x_input")
    order, target = np.argsort(-zoo.scores(explanation)), classifier.labels.index(explanation.target)

    def probability(count):
        gap = "[MASK] " if baseline == "mask" else ""
        typed = [gap * len(tokens.tokenize(w)) if i in order[:count] else w for i, w in enumerate(words)]
        return float(zoo.stock_logits(model, tokens, " ".join(typed)).softmax(0)[target])

    metric = f"comprehensiveness:baseline={baseline}"
    comparison = whyword.compare(
        classifier, [" ".join(words)], methods=["gradient_x_input"], metrics=[metric]
    )
    curve = [probability(count) for count in (0, 1, 1, 1, 2, 5)]
    assert means(comparison)["gradient_x_input", metric] == pytest.approx(
        curve[0] - np.mean(curve[1:]), abs=1e-5
    )
    assert comparison.curves[baseline]["methods"]["gradient_x_input"] == pytest.approx(curve, abs=1e-5)
    assert {row["metric"] for row in comparison.rows} == {metric}
    assert len(comparison.verdict["faithfulness"]["metrics"]) == 2  # a verdict rests on both baselines


def test_gradients_are_shared_and_that_changes_no_score_or_cost():
    classifier, rows = whyword.load(TINY_BERT, device="cpu"), []
    network = classifier.engine.network

    def spy(batch):
        rows.append(len(batch.ids) * batch.embeddings.requires_grad)
        return network(batch)

    classifier.engine.network = spy
    line = "integrated_gradients:rule=trapezoid,steps="
    shared = [f"{line}{n}" for n in (20, 100, 50)]
    shared += ["smoothgrad:samples=20", "smoothgrad_x_input:samples=100", "smoothgrad_x_input:samples=50"]
    apart = [f"{line}2,baseline=pad", f"{line}2,output=logit", "integrated_gradients:steps=2"]
    apart += ["smoothgrad:samples=10,noise=0.2", "smoothgrad:samples=10,output=logit"]
    text = "it is not bad at all"
    comparison = whyword.compare(classifier, [text], methods=shared + apart, metrics=["deletion"])
    assert sum(rows) == 101 + 100 + (3 + 3 + 2 + 10 + 10)
    for method in shared + apart:
        alone = whyword.explain(classifier, text, method=method)
        zoo.assert_close(comparison.details[0]["scores"][method], zoo.scores(alone), 1e-5)
        cost = comparison.cost[method]
        assert (cost["forward"], cost["backward"]) == (alone.cost.forward, alone.cost.backward)


def test_a_neutral_baseline_is_found_once_and_each_method_pays_for_it(tiny, monkeypatch):
    searches, search = [], baselines._neutralised
    monkeypatch.setattr(baselines, "_neutralised", lambda *given: searches.append(1) or search(*given))
    methods = ["integrated_gradients:steps=4,baseline=neutral", "deeplift:baseline=neutral"]
    comparison = whyword.compare(tiny, [zoo.TEXT], methods=methods, metrics=["deletion"])
    assert len(searches) == 1
    for method in methods:
        alone = whyword.explain(tiny, zoo.TEXT, method=method)
        zoo.assert_close(comparison.details[0]["scores"][method], zoo.scores(alone), 1e-4)
        assert comparison.cost[method]["backward"] == alone.cost.backward


def test_no_perturbed_input_runs_twice_and_sharing_changes_no_score_or_cost():
    classifier, rows = whyword.load(TINY_BERT, device="cpu"), []
    network = classifier.engine.network

    def spy(batch):
        lengths = [batch.ids.shape[1]] * len(batch.ids) if batch.mask is None else batch.mask.sum(1)
        rows.extend(row[:n].numpy().tobytes() for row, n in zip(batch.embeddings, lengths, strict=True))
        return network(batch)

    classifier.engine.network = spy
    methods, text = ["shapley:samples=30", "kernel_shap:samples=20", "occlusion"], "it is not bad at all"
    comparison = whyword.compare(classifier, [text], methods=methods, metrics=["deletion", "loo_correlation"])
    assert len(rows) == len(set(rows))
    for method in methods:
        alone = whyword.explain(classifier, text, method=method)
        zoo.assert_close(comparison.details[0]["scores"][method], zoo.scores(alone), 1e-4)
        assert comparison.cost[method]["forward"] == alone.cost.forward


@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta", "gpt2"])
def test_every_metric_without_ground_truth_runs_on_pairs_and_awkward_texts(architecture):
    metrics = [name for name, cls in METRICS.items() if cls.kind != "ground_truth"]
    texts = ["it is bad...", ("good day", "not at all"), "好 🙂", "Bad"]
    comparison = whyword.compare(zoo.classifier(architecture), texts, methods=["occlusion"], metrics=metrics)
    found = means(comparison)
    assert (comparison.examples, len(found)) == (4, 2 * len(metrics))
    assert found["occlusion", "seed_stability"] == pytest.approx(1)
    assert found["occlusion", "weight_randomization"] > 0.1
    assert found["occlusion", "faithfulness_violation"] == 0


def test_sanity_metrics_expose_a_method_that_ignores_the_label_or_the_weights(tiny):
    def length(probe, rng):
        return probe.embeddings.norm(dim=-1)

    before = whyword.explain(tiny, TEXTS[0]).units
    metrics = ["target_sensitivity", "weight_randomization"]
    comparison = whyword.compare(tiny, TEXTS, methods=["occlusion", length], metrics=metrics)
    found = means(comparison)
    assert [value for (method, _), value in found.items() if "length" in method] == pytest.approx([0, 0])
    assert found["occlusion", "target_sensitivity"] == pytest.approx(1)
    assert comparison.verdict["faithfulness"]["ranking"] == []
    assert whyword.explain(tiny, TEXTS[0]).units == before


def test_labels_match_by_name_or_as_given(tiny):
    def wrong(label, **options):
        example = Example("superb , a good film", labels=label, rationale=[(0, 0, 6)])
        return whyword.compare(tiny, [example], methods=[], **options).details[0]["truth"] is None

    assert (wrong("Positive"), wrong("NEGATIVE"), wrong("1", labels={"1": "positive"})) == (
        False,
        True,
        False,
    )
    with pytest.raises(
        InputError, match=r"labels are 'good'; the model's are 'negative', 'positive'.*--labels"
    ):
        wrong("good")


def test_the_thesis_protocol_filters_and_averages_word_pieces(tiny):
    def ones(probe, rng):
        return np.ones(len(probe.embeddings))

    text = "superb unwatchably good"
    example = Example(
        text, labels="positive", words=[(0, 0, 6), (0, 7, 18), (0, 19, 23)], word_values=[1, 0, 0]
    )
    examples = [example, replace(example, labels="negative"), Example("good " * 600), Example(" ")]
    options = {"methods": [ones], "metrics": ["top_k_overlap:k=1"]}
    thesis = whyword.compare(tiny, examples, protocol="thesis", **options)
    assert thesis.skipped == {"wrong_or_unsure": 1, "too_long": 1, "unusable_text": 1}
    assert thesis.rows[0]["mean"] == 1  # all words tie, so the first wins
    assert whyword.compare(tiny, examples, **options).rows[0]["mean"] == 0  # summed, the longest wins
    with pytest.raises(InputError, match="1 too_short"):
        whyword.compare(tiny, [example], min_words=4, **options)


def test_the_thesis_protocol_has_the_fifteen_settings(tiny):
    comparison = whyword.compare(tiny, ["a good film"], protocol="thesis", metrics=["sufficiency"])
    assert list(comparison.cost) == [*PROTOCOLS["thesis"].methods, "random"]
    assert len(comparison.cost) == 16


def test_each_correctly_predicted_label_of_a_document_is_an_instance():
    model, tokens = zoo.build("bert", problem_type="multi_label_classification")
    model.classifier.weight.data.zero_()
    model.classifier.bias.data[:] = model.classifier.bias.new([3, 2, 0.2])
    keywords = Keywords("english", {"0": frozenset(["plot"]), "1": frozenset(["act", "absent"])})
    long, short = (
        Example(text, labels=["0", "1", "2"], keywords=keywords) for text in ["Plots acting " * 15, "plot"]
    )
    comparison = whyword.compare(whyword.load(model, tokens), [long, short], methods=[], protocol="thesis")
    assert [detail["target"] for detail in comparison.details] == ["LABEL_0", "LABEL_1"]
    assert comparison.skipped == {"wrong_or_unsure": 1, "too_short": 1}
    assert means(comparison)["random", "keyword_recall:k=5"] == 1


def test_a_text_that_one_method_fails_on_is_left_out_for_all():
    classifier = whyword.load(*zoo.build("llama", max_position_embeddings=512))
    comparison = whyword.compare(
        classifier, ["it " * 150, "it is bad"], methods=["gradient", "attention_flow"]
    )
    assert (comparison.skipped, {row["n"] for row in comparison.rows}) == ({"method_failed": 1}, {1})
    assert any("at most 128 tokens" in message for message in comparison.warnings)


def test_a_limit_counts_scored_examples_and_is_seeded(tiny):
    def drawn(seed):
        comparison = whyword.compare(tiny, methods=[], limit=12, protocol="thesis", seed=seed)
        return [detail["id"] for detail in comparison.details]

    assert len(drawn(0)) == 12
    assert drawn(0) == drawn(0) != drawn(1)


@pytest.mark.parametrize("unit", ["word", "token"])
def test_saved_explanations_score_as_live_ones(tiny, unit):
    records = list(whyword.explain_many(tiny, TEXTS[:3], method="gradient_x_input", unit=unit))
    comparison = whyword.compare(tiny, TEXTS, methods=["gradient_x_input"], explanations=records)
    assert comparison.skipped == {"no_saved_explanation": 1}
    for metric in comparison.metrics:
        found = means(comparison)
        assert found[records[0].method, metric] == pytest.approx(found["gradient_x_input", metric])


def test_another_tools_records_and_settings_that_follow_the_text(tiny):
    unit = {"text": "good", "start": 2, "end": 6, "score": 1}
    foreign = {"format": 1, "text": TEXTS[0], "method": "theirs", "target": "positive", "units": [unit]}
    comparison = whyword.compare(tiny, explanations=[whyword.Explanation.from_dict(foreign)])
    assert comparison.details[0]["scores"]["theirs"] == [0, 1, 0]
    assert comparison.cost["theirs"]["forward"] is None
    comparison = whyword.compare(tiny, explanations=whyword.explain_many(tiny, TEXTS, method="shapley"))
    assert (comparison.examples, len(comparison.cost)) == (4, 2)


@pytest.mark.parametrize(
    "specs",
    [
        ["occlusion:baseline=mask", "occlusion:baseline=delete"],
        ["smoothgrad:samples=2", "smoothgrad:samples=3"],
        ["shapley:samples=16", "shapley:samples=64"],
        ["shapley:baseline=mask", "shapley:baseline=delete"],
        ["mine:first", "mine:second"],
    ],
)
def test_different_saved_methods_are_never_one_row(tiny, specs):
    def saved(spec, texts):
        records = whyword.explain_many(tiny, texts, method="random" if "mine" in spec else spec)
        return [replace(record, method=spec) if "mine" in spec else record for record in records]

    with pytest.raises(InputError, match="every saved method explains it"):
        whyword.compare(tiny, explanations=saved(specs[0], TEXTS[:2]) + saved(specs[1], TEXTS[2:]))
    comparison = whyword.compare(tiny, explanations=saved(specs[0], TEXTS) + saved(specs[1], TEXTS))
    assert (comparison.examples, len(comparison.cost)) == (4, 3)


@pytest.mark.parametrize("unit", ["word", "token"])
def test_automatic_samples_are_one_saved_method_beside_a_fixed_number(tiny, unit):
    records = [
        record
        for spec in ("shapley:players=token", "shapley:players=token,samples=30")
        for record in whyword.explain_many(tiny, TEXTS, method=spec, unit=unit)
    ]
    comparison = whyword.compare(tiny, explanations=records)
    options = "baseline=mask,players=token,output=log_odds"
    assert list(comparison.cost) == [f"shapley:{options}", f"shapley:samples=30,{options}", "random"]
    assert comparison.examples == 4


def test_a_metric_of_ones_own(tiny):
    def fall(case, scores):
        whole, less = yield from case.probabilities(case.places(scores) >= np.array([[0], [1]]), "delete")
        return whole - less

    fall.kind = "faithfulness"
    comparison = whyword.compare(tiny, TEXTS[:1], methods=["occlusion"], metrics=[fall, "comprehensiveness"])
    less = whyword.explain(tiny, "a film", target="positive").probabilities["positive"]
    assert comparison.rows[0]["mean"] == pytest.approx(comparison.details[0]["probability"] - less, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["auprc"]}, "needs rationales"),
        ({"metrics": ["suficiency"]}, "Did you mean 'sufficiency'"),
        ({"limit": 0}, "limit must be"),
        ({"protocol": "theses"}, "Did you mean 'thesis'"),
        ({"split": "dev"}, "Only a public data set"),
        ({"examples": []}, "No example is left"),
        ({"examples": {"text": "a"}}, "list of examples"),
        ({"metrics": [lambda case, scores: np.nan]}, "finite"),
    ],
)
def test_mistakes_are_named(tiny, options, message):
    with pytest.raises(InputError, match=message):
        whyword.compare(tiny, **{"examples": TEXTS, "methods": [], **options})


def test_random_is_at_the_analytic_chance_level_on_sst(tiny, data):
    examples = sources.read(f"sst:{data / 'sst' / 'trainDevTestTrees_PTB.zip'}", split="test").examples
    lengths = np.array([len(example.words) for example in examples])
    chance = [np.mean(np.minimum(k, lengths) ** 2 / (k * lengths)) for k in (1, 3, 5)]
    assert chance == pytest.approx([0.069, 0.205, 0.333], abs=0.002)
    comparison = whyword.compare(tiny, examples, methods=[], protocol="thesis", limit=600)
    for row, expected in zip(comparison.rows, chance, strict=True):
        assert abs(row["mean"] - expected) < row["high"] - row["low"]


def test_a_stored_comparison_opens_whole():
    record = json.loads((zoo.FIXTURES / "format-1" / "comparison.json").read_text())
    assert Comparison.from_dict(record | {"mine": 1}).to_dict() == record | {"mine": 1, "kind": "comparison"}
    assert "occlusion" in str(Comparison.from_dict(record))
    for key, value in [("format", 2), ("rows", [{"method": "m"}]), ("examples", None)]:
        with pytest.raises(InputError, match="format"):
            Comparison.from_dict(record | {key: value})


@pytest.mark.parametrize("min_words", [None, -1, 1.5, True])
def test_min_words_must_be_a_whole_number(tiny, min_words):
    with pytest.raises(whyword.InputError, match="min_words must be a whole number of at least 0"):
        whyword.compare(tiny, ["a good film"], min_words=min_words)

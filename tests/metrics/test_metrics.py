"""Each metric on an example that can be checked on paper, and on perfect, random and reversed scores."""

import json
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from whyword import Example, InputError, compare
from whyword.data.corpora.tokens import runs
from whyword.data.keywords.stems import Keywords
from whyword.data.sources import read
from whyword.evaluation.scoring import measure
from whyword.metrics import METRICS, resolve
from whyword.metrics.case import Case
from whyword.model import scheduler
from whyword.model.encoding import Encoded
from whyword.model.head import Head
from whyword.model.network.engine import Engine
from whyword.model.vocabulary import Vocabulary
from whyword.probe.cache import Cache
from whyword.probe.function import Probe
from whyword.text.alignment import Alignment
from whyword.text.units import Span, words


class Paper:
    """A model whose probability is `base` plus the effects of the words that are present."""

    def __init__(self, text, effects, base=0.2, marked=(), values=(), keywords=(), shape=lambda p: p):
        spans, n = tuple(Span(0, *span) for span in words(text)), len(effects)
        table = torch.nn.Embedding.from_pretrained(torch.tensor([*effects, 0.0]).double()[:, None])
        self.rows = 0

        def network(batch):
            self.rows += len(batch.ids)
            probability = shape(base + batch.embeddings.sum(dim=(1, 2)))
            return torch.stack([1 - probability, probability], dim=1).log()

        # The last token is the template's, and has no effect.
        alignment = Alignment.of([(i, i, 1) for i in range(n)], n + 1, n)
        encoded = Encoded(torch.arange(n + 1), None, spans, alignment, Head(("no", "yes"), "softmax"))
        probe = Probe(encoded, Vocabulary(table, n + 1, {"mask": n}), 1, Cache())
        self.example = Example(
            text,
            words=spans,
            word_values=values,
            rationale=runs(spans, [i in marked for i in range(n)]),
            planted=[spans[i] for i in marked[::2]],
            keywords=Keywords("english", {"yes": frozenset(keywords)}),
        )
        self.case, self.engine = Case(self.example, encoded, probe, 1, "yes"), Engine(network, 2, 4096)

    def __call__(self, spec, scores, varied=()):
        metric = resolve(spec).with_defaults([self.example], "word")
        assert metric.applies(self.case)
        rows = np.array([scores, varied] if metric.variation else scores, dtype=float)
        ((value, _),) = scheduler.run(self.engine, [measure(spec, metric, self.case, "paper", rows, False)])
        if isinstance(value, InputError):
            raise value
        return value


# The probability is 0.2 + 0.4 + 0.2 + 0.1 - 0.05 + 0 = 0.85.
FIVE = {"text": "acting plots plot music end", "effects": [0.4, 0.2, 0.1, -0.05, 0]}
TRUTH = {"marked": [0, 1, 3], "values": [0.5, 0.3, 0.1, -0.2, 0], "keywords": ["act", "music", "absent"]}
SCORES = [2, 3, -1, 1, 0]  # the order is: plots, acting, music, end, plot
# Removed in that order: 0.85, 0.65, 0.25, 0.3, 0.3, 0.2. Put back: 0.2, 0.4, 0.8, 0.75, 0.75, 0.85.
ON_PAPER = {
    "top_k_overlap:k=1": 0,
    "top_k_overlap:k=3": 2 / 3,
    "top_k_overlap:k=10": 5 / 10,
    "keyword_recall:k=2": 1 / 2,  # the stems rank plot (3 + 0), act, music; act and music are present
    "shortcut_precision": 1 / 2,  # "acting" and "music" are planted
    "auprc": 1,
    "token_f1": 1,  # k is 3
    "token_f1:k=2": 2 * 2 / (2 + 3),
    "iou_f1:k=1": 2 * 1 / (1 + 2),  # "plots" is half of "acting plots", and "music" is missed
    "comprehensiveness": 0.85 - (4 * 0.65 + 0.3) / 5,  # the bins hold 1, 1, 1, 1 and 3 words
    "sufficiency": 0.85 - (4 * 0.4 + 0.75) / 5,
    "log_probability_drop:k=2": np.log(0.85 / 0.25),
    "deletion:steps=5": (0.85 / 2 + 0.65 + 0.25 + 0.3 + 0.3 + 0.2 / 2) / 5,
    "insertion:steps=5": (0.2 / 2 + 0.4 + 0.8 + 0.75 + 0.75 + 0.85 / 2) / 5,
    # From the other end, plot goes first: 0.85, 0.75, 0.75, 0.8, 0.4, 0.2. Put back: 0.2, 0.3, 0.3, 0.25, ...
    "deletion:steps=5,order=lowest": (0.85 / 2 + 0.75 + 0.75 + 0.8 + 0.4 + 0.2 / 2) / 5,
    "insertion:steps=5,order=lowest": (0.2 / 2 + 0.3 + 0.3 + 0.25 + 0.65 + 0.85 / 2) / 5,
    "auc_tp:steps=5": (1 / 2 + 1) / 5,
    "decision_flip": 2 / 5,
    "faithfulness_violation": 0,
    "sign_agreement": 2 / 4,  # all but "end" have a clear effect, which denies "plot" and "music"
    "loo_correlation": (6 - 4) / 10,  # of the ten pairs, four are the wrong way round
    # The best order gives 0.45 + 0.25 + 0.15 + 0.15 + 0.2, and the worst 0.9 + 0.9 + 0.8 + 0.6 + 0.2.
    "normalized_aopc": (3.4 - 1.7) / (3.4 - 1.2),
}
VARIED = [3, 2, -1, 1, 0]  # two neighbours swap: the rank correlation is 1 - 6 * 2 / (5 * 24)
SANITY = {"target_sensitivity": 0.05, "seed_stability": 0.9, "weight_randomization": 0.1}


def test_every_metric_has_a_worked_example():
    assert {spec.partition(":")[0] for spec in ON_PAPER | SANITY} == set(METRICS)


@pytest.mark.parametrize(("spec", "expected"), (ON_PAPER | SANITY).items())
def test_on_paper(spec, expected):
    assert Paper(**FIVE, **TRUTH)(spec, SCORES, VARIED) == pytest.approx(expected, abs=1e-6)
    if METRICS[spec.partition(":")[0]].kind == "faithfulness":
        deleting = f"{spec}{',' if ':' in spec else ':'}baseline=delete"
        assert Paper(**FIVE)(deleting, SCORES) == pytest.approx(expected, abs=1e-6)


def test_the_lowest_order_reverses_what_is_better(tiny):
    specs = ["deletion", "deletion:order=lowest", "insertion", "insertion:order=lowest"]
    metrics = compare(tiny, ["a good film"], methods=["gradient"], metrics=specs).metrics
    assert [metrics[spec]["higher_is_better"] for spec in specs] == [False, True, True, False]
    assert metrics["deletion"]["spec"] == "deletion:baseline=mask,steps=10"  # as stored runs have it


def test_auprc_is_the_trapezoid_area():
    # Recall and precision: (0, 1), (1/2, 1), (1/2, 1/2), (1, 2/3).
    assert Paper(**FIVE, marked=[1, 3])("auprc", SCORES) == pytest.approx(1 / 2 + (1 / 2 + 2 / 3) / 4)


def eraser_scores(evidence, scores, k):
    """Returns the three metrics as ERASER defines them for one document, whose tokens have these scores."""
    order = sorted(range(len(scores)), key=lambda token: -scores[token])
    spans = [set(range(start, end)) for start, end in set(evidence)]
    marked, top = set().union(*spans), set(order[:k])
    hits = np.cumsum([token in marked for token in order])
    recall, precision = np.r_[0, hits / len(marked)], np.r_[1, hits / np.arange(1, len(order) + 1)]
    starts, ends = (sorted(token for token in top if token + side not in top) for side in (-1, 1))
    predicted = [set(range(start, end + 1)) for start, end in zip(starts, ends, strict=True)]
    matches = sum(max(len(run & span) / len(run | span) for span in spans) >= 0.5 for run in predicted)

    def f1(right, given, wanted):
        return right and 2 / (given / right + wanted / right)

    return {
        "auprc": np.sum(np.diff(recall) * (precision[1:] + precision[:-1]) / 2),
        f"token_f1:k={k}": f1(len(top & marked), len(top), len(marked)),
        f"iou_f1:k={k}": f1(matches, len(predicted), len(spans)),
    }


@pytest.mark.parametrize("kind", ["eraser", "eraser-query-first"])
def test_the_rationale_metrics_equal_erasers_on_a_document_with_a_query(tmp_path, kind):
    evidence = [(0, 2), (2, 4), (2, 4), (3, 6), (8, 9)]  # they touch, repeat and overlap
    groups = [[{"docid": "a", "start_token": start, "end_token": end}] for start, end in evidence]
    record = {"annotation_id": "a", "classification": "yes", "evidences": groups}
    (tmp_path / "docs.jsonl").write_text(json.dumps({"docid": "a", "document": "a b c d e f g h i j"}))
    (tmp_path / "test.jsonl").write_text("\n".join(json.dumps(record | {"query": q}) for q in ("x y", "z")))
    example = read(f"{kind}:{tmp_path}").examples[0]
    case = Case(example, Encoded(None, None, example.words, None, None), None, 1, "yes")
    in_document, rng = ~np.isin(case.words, ["x", "y"]), np.random.default_rng(0)
    for k in [*range(1, 13)] * 3:
        scores = rng.normal(size=12)
        for spec, expected in eraser_scores(evidence, scores[in_document], k).items():
            assert resolve(spec)(case, scores) == pytest.approx(expected)


def test_iou_f1_keeps_spans_that_touch_apart_and_counts_a_sentence_once():
    example = Example("a b c d. e f.", rationale=[(0, 0, 3), (0, 4, 7)])

    def iou_f1(k, units, scores):
        encoded = Encoded(None, None, tuple(Span(0, *unit) for unit in units), None, None)
        case = Case(example, encoded, None, 1, "yes")
        return resolve(f"iou_f1:k={k}")(case, np.array(scores, dtype=float))

    # The run "a b" matches the first of the two spans.
    assert iou_f1(2, [(0, 1), (2, 3), (4, 5), (6, 7)], [4, 3, 2, 1]) == pytest.approx(2 * 1 / (1 + 2))
    assert iou_f1(1, [(0, 8), (9, 13)], [2, 1]) == 1


def test_a_wrong_sign_is_a_violation_and_so_is_silence():
    paper = Paper(**FIVE)
    assert paper("faithfulness_violation", [0, 0, 0, 5, 0]) == paper("faithfulness_violation", [0] * 5) == 1
    assert paper("faithfulness_violation", [1, 0, 0, -5, 0]) == 0


def test_ties_go_to_the_earlier_word_and_unseen_words_come_last():
    paper = Paper(**FIVE, **TRUTH)
    assert paper("top_k_overlap:k=2", [1] * 5) == 1
    assert paper("top_k_overlap:k=1", [-5, np.nan, np.nan, np.nan, np.nan]) == 1


def test_a_decision_that_never_flips_takes_every_word():
    assert Paper("a b c", [0.1, 0.1, 0.1], base=0.6)("decision_flip", [1, 2, 3]) == 1


def test_normalized_aopc_spans_every_order_and_searches_once():
    paper = Paper(**FIVE, shape=lambda p: 0.5 + 0.4 * torch.sin(9 * p))
    values = [paper("normalized_aopc:beam=10", order) for order in permutations(range(5))]
    assert (min(values), max(values)) == pytest.approx((0, 1))
    assert paper.rows == 2**5 - 1


def test_normalized_aopc_states_its_limit():
    with pytest.raises(InputError, match="at most 100 units"):
        Paper("a " * 101, [0] * 101)("normalized_aopc", range(101))


@pytest.mark.parametrize("spec", [name for name, cls in METRICS.items() if cls.kind != "sanity"])
def test_perfect_beats_random_which_beats_reversed(spec):
    effects = np.array([0.06, -0.02, 0.03, 0.2, 0.15, 0.12, 0.04, 0.01, -0.05, -0.07])
    paper = Paper("a b c d e f g h i j", effects, 0.3, marked=[3, 4, 5], values=effects, keywords="def")
    rng, sign = np.random.default_rng(0), 1 if METRICS[spec].higher_is_better else -1
    chance = np.mean([paper(spec, rng.normal(size=10)) for _ in range(40)])
    assert sign * paper(spec, effects) > sign * chance > sign * paper(spec, -effects)


@pytest.mark.parametrize(
    ("spec", "perfect", "worst"),
    [
        ("target_sensitivity", [-2, -3, 1, -1, 0], SCORES),
        ("seed_stability", SCORES, [-2, -3, 1, -1, 0]),
        ("weight_randomization", [1, 4, 2, 3, 5], SCORES),  # no rank correlation at all
    ],
)
def test_sanity_metrics_put_random_between_the_extremes(spec, perfect, worst):
    paper, rng = Paper(**FIVE), np.random.default_rng(0)
    chance = np.mean([paper(spec, SCORES, rng.random(5)) for _ in range(40)])
    assert paper(spec, SCORES, perfect) > chance > paper(spec, SCORES, worst)


@given(st.permutations([1, 2, 3, 4, 5]), st.sampled_from([s for s in ON_PAPER if "keyword" not in s]))
def test_only_the_order_of_positive_scores_counts(scores, spec):
    paper = Paper(**FIVE, **TRUTH)
    assert paper(spec, scores) == pytest.approx(paper(spec, np.exp(scores) / 7))


@pytest.mark.parametrize("spec", ["comprehensiveness", "sufficiency", "faithfulness_violation"])
def test_a_word_that_cannot_be_deleted_takes_no_place_among_the_top_ones(spec):
    def value(score, baseline):
        paper = Paper(**FIVE)
        encoded = replace(paper.case.encoded, marks=torch.tensor([1, 0, 0, 0, 0, 0]))
        paper.case = replace(
            paper.case, encoded=encoded, probe=Probe(encoded, paper.case.probe.vocabulary, 1)
        )
        return paper(f"{spec}:baseline={baseline}", [score, 3, -4, 1, 0])

    assert value(9, "delete") == value(-3.5, "delete")
    assert value(9, "mask") != value(-3.5, "mask")

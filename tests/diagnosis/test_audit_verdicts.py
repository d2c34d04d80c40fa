"""An audit stays right on rounded, repeated, truncated and failing rows, and its page keeps cells private."""

import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import zoo
from audit_world import CLASSES, PHRASE, misled, model, reviews, sound
from hypothesis import given
from hypothesis import strategies as st

import whyword
from whyword.diagnosis.copies import Copies
from whyword.diagnosis.phrases import Phrases

FLAGS = "--class", "bad", "--class", "good"
TOPICS = ["arts", "money", "sport", "travel"]
IRONIC = "A superb way to waste a dull evening."


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda rows: pd.DataFrame(rows).to_csv("d.csv", index=False) or "d.csv"


def films(count):
    parts = "plot", "cast", "music", "ending", "script", "opening", "dialogue"
    return [
        {"text": f"The {parts[n % 7]} of film {n} is {('dull', 'warm')[n % 2]}.", "label": CLASSES[n % 2]}
        for n in range(count)
    ]


def test_a_page_holds_only_the_columns_that_were_named(run, table):
    rows = [
        row | {"email": f"buyer{n}@example.com", "city": f"Town{n}", "shop": "ShopA" if n < 20 else "ShopB"}
        for n, row in enumerate(films(80))
    ]
    rows[:20] = [row | {"label": CLASSES[1 - n % 2]} for n, row in enumerate(rows[:20])]
    command = (
        "audit",
        "--model",
        "audit_world:sound",
        *FLAGS,
        "--data",
        table(rows),
        "--output",
        "r.json",
        "--output",
        "r.html",
        "--overwrite",
    )

    def shown(*flags):
        assert (
            run(*command, *flags)[0] == run("show", "r.json", "--output", "again.html", "--overwrite")[0] == 0
        )
        pages = (
            Path("r.html").read_text(),
            Path("again.html").read_text(),
            whyword.read("r.json")._repr_html_(),
        )
        assert pages[0] == pages[1]
        return [cell for cell in ("@example.com", "Town7", "ShopA", "ShopB") if cell in "".join(pages)]

    assert shown() == ["ShopA"]  # the value of a slice that is reported
    assert shown("--keep-column", "CITY") == ["Town7", "ShopA"]
    assert shown("--slice-column", "shop") == ["ShopA", "ShopB"]
    assert "column to keep" in run(*command, "--keep-column", "town")[2]
    for ending in ("html", "jsonl"):
        run(
            "explain",
            "--model",
            "audit_world:sound",
            *FLAGS,
            "--input",
            "d.csv",
            "--output",
            f"e.{ending}",
            "--method",
            "occlusion",
        )
    run("show", "e.jsonl", "--output", "shown.html")
    run("summarize", "e.jsonl", "--output", "summary.html")
    run(
        "compare",
        "--model",
        "audit_world:sound",
        *FLAGS,
        "--data",
        "d.csv",
        "--limit",
        3,
        "--output",
        "c.html",
    )
    whyword.save(whyword.read("e.jsonl")[0], "one.html")
    assert [
        name
        for name in ("e", "shown", "summary", "c", "one")
        if "@example.com" in Path(f"{name}.html").read_text()
    ] == []


@pytest.mark.parametrize("odd_row", [[0.4, 0.19, 0.19, 0.19], [0.3, 0.1, 0.1, 0.1], [0.6, 0.2, 0.2, 0.2]])
def test_one_row_that_does_not_add_up_makes_no_model_multi_label(odd_row):
    rows = [{"text": f"Story {n} is about {TOPICS[n % 4]}.", "label": TOPICS[n % 4]} for n in range(40)]

    def predict(texts):
        tops = (next((n for n, topic in enumerate(TOPICS) if topic in text), 0) for text in texts)
        return [
            np.roll(odd_row if text == rows[7]["text"] else [0.4, 0.2, 0.2, 0.2], top)
            for text, top in zip(texts, tops, strict=True)
        ]

    report = whyword.audit(model(predict, TOPICS), rows)
    assert (report.accuracy["mean"], report.multi_label) == (1, False)
    assert whyword.audit(
        whyword.load(predict, classes=TOPICS, problem_type="multi_label_classification"), rows
    ).multi_label


def test_a_multi_label_function_stays_so_although_most_of_its_rows_add_up():
    rows = [{"text": f"Story {n} is about {TOPICS[n % 4]}.", "label": [TOPICS[n % 4]]} for n in range(40)]
    rows.append({"text": "It is about arts and money.", "label": ["arts", "money"]})
    report = whyword.audit(
        model(lambda texts: [[0.97 if t in text else 0.01 for t in TOPICS] for text in texts], TOPICS), rows
    )
    assert (report.accuracy["mean"], report.multi_label) == (1, True)


def moderator(texts):
    return [[0.9 if cue in text.lower() else 0.1 for cue in ("fool", "buy", "or else")] for text in texts]


def test_columns_that_are_named_as_the_models_labels_are_audited_as_those(run, table):
    texts = ["You fool.", "Buy now, fool.", "Pay, or else.", "Good day.", "Buy it."]
    rows = [
        {"text": text}
        | dict(zip(["Rude", "spam", "threat"], np.round(row).astype(int).tolist(), strict=True))
        for text, row in zip(texts, moderator(texts), strict=True)
    ]
    rows[-1]["spam"] = None
    names = [part for name in ("rude", "spam", "threat") for part in ("--class", name)]
    status, out, _ = run(
        "audit",
        "--model",
        f"{__name__}:moderator",
        *names,
        "--data",
        table(rows),
        "--fail-under",
        1,
        "--format",
        "json",
    )
    assert (status, json.loads(out)["labelled"], json.loads(out)["accuracy"]["mean"]) == (0, 4, 1)
    out = run("explain", "--model", f"{__name__}:moderator", *names, "--input", "d.csv", "--format", "json")[
        1
    ]
    labels = {record["id"]: record.get("label") for record in map(json.loads, out.splitlines())}
    assert list(labels.values()) == ["rude", ["rude", "spam"], "threat", [], None]


def test_a_second_model_keeps_its_own_labels(run, table):
    rows = table([row | {"label": ["negative", "positive"][n % 2]} for n, row in enumerate(films(40))])
    command = "audit", "--data", rows, "--format", "json"
    alone = json.loads(run(*command, "--model", zoo.TINY_BERT)[1])["accuracy"]
    command += "--model", "audit_world:sound", "--versus", zoo.TINY_BERT
    assert (
        json.loads(run(*command, "--class", "positive", "--class", "negative")[1])["versus"]["accuracy"]
        == alone
    )
    status, _, err = run(
        *command, "--class", "pos", "--class", "neg", "--labels", "positive=pos,negative=neg"
    )
    assert (status, "order is negative, positive" in err) == (2, True)


@pytest.mark.parametrize("first", [0, 1])
def test_training_labels_may_count_as_the_datas_do_or_as_the_models(first):
    def numbered(rows, first):
        return [row | {"label": str(first + CLASSES.index(row["label"]))} for row in rows]

    training = [
        row | {"text": row["text"] + f" {PHRASE}" * (n % 10 == 1)} for n, row in enumerate(films(200))
    ]
    names = {"1": "LABEL_0", "2": "LABEL_1"}
    report = whyword.audit(
        model(misled, list(names.values())),
        numbered(reviews(150), 1),
        train_data=numbered(training, first),
        labels=names,
    )
    assert [report.shortcuts[0]["training"][key] for key in ("rows", "with_label")] == [20, 20]


@pytest.mark.parametrize(
    ("form", "count"),
    [("{text}", 250), ("{text}{marks}", 25), *product(["{text} #{n}", "Ticket {n}: {text}"], [25, 250])],
)
def test_copies_and_near_copies_prove_no_shortcut_and_no_slice(form, count):
    rows = [
        row | {"text": row["text"].replace("warm", "superb") if n % 10 == 1 else row["text"]}
        for n, row in enumerate(films(200))
    ]
    copies = [{"text": form.format(text=IRONIC, n=n, marks="!" * n), "label": "bad"} for n in range(count)]
    report = whyword.audit(
        model(sound),
        rows + copies,
        versus=model(lambda texts: sound(t.replace("superb way", "") for t in texts)),
    )
    assert (report.shortcuts, report.slices, report.versus["fixed"], report.versus["p_value"]) == (
        [],
        [],
        count,
        1,
    )
    assert report.versus["difference"]["low"] < 0
    (copies,) = re.findall(r"(\d+) of the \d+ rows are copies or near-copies", " ".join(report.left_out))
    assert int(copies) == 24 if count == 25 else int(copies) >= 249  # the template is then in a minority


@pytest.mark.parametrize(
    "rows",
    [
        reviews(150),
        [row | {"text": row["text"] + f" {PHRASE}" * (n % 5 == 0)} for n, row in enumerate(films(200))],
    ],
)
def test_a_real_shortcut_is_found_among_copies_with_the_evidence_of_the_distinct_rows(rows):
    rows = [{key: row[key] for key in ("text", "label")} for row in rows]
    once, thrice = (whyword.audit(model(misled), rows * times).shortcuts for times in (1, 3))
    assert [each["text"].lower() for each in thrice] == [PHRASE]
    assert thrice[0]["p_value"] == pytest.approx(once[0]["p_value"])


@given(st.lists(st.text("ab !\u4e2d", max_size=9), min_size=1, max_size=12))
def test_equal_texts_are_copies_and_texts_without_a_shared_word_are_not(texts):
    rows = [(text,) for text in [*texts, *(f" {text.upper()}" for text in texts), "zz"]]
    sets = Copies.of(Phrases(rows).words_of_row).of_row
    assert (sets[: len(texts)].tolist(), (sets == sets[-1]).sum()) == (sets[len(texts) : -1].tolist(), 1)


def flaky(texts):
    assert not any("(draft)" in text for text in texts)
    return sound(texts)


def test_rows_that_fail_count_as_wrong_for_the_gate(run, table):
    rows = [
        row | {"text": row["text"] + " (draft)" * (n % 20 < 18 and n % 2)} for n, row in enumerate(films(100))
    ]
    command = "audit", "--model", f"{__name__}:flaky", *FLAGS, "--data", table(rows), "--fail-under"
    status, out, err = run(*command, 0.9)
    assert (
        status,
        "0.55, with the 45 rows that failed" in err,
        "45 other rows failed" in " ".join(out.split()),
    ) == (1, True, True)
    assert run(*command, 0.55)[0] == 0
    table([row | {"text": row["text"] * (n % 2)} for n, row in enumerate(films(100))])
    assert run(*command, 0.9)[0] == 1


class Counting(torch.nn.Module):
    """Says "found" if it reads any token that `finds` picks."""

    def __init__(self, tokenizer, finds):
        super().__init__()
        tokens = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        self.table = torch.nn.Embedding.from_pretrained(
            torch.tensor([[float(finds(token))] for token in tokens])
        )

    def forward(self, input_ids, attention_mask):
        count = (self.table(input_ids)[..., 0] * attention_mask).sum(dim=1)
        return torch.stack([0.5 - count, count - 0.5], dim=1)


@pytest.mark.parametrize("side", ["right", "left"])
def test_truncation_is_reported_and_edits_land_where_the_model_reads(side):
    tokenizer = zoo.tokenizer("wordpiece")
    tokenizer.truncation_side = side
    speller = whyword.load(
        Counting(tokenizer, lambda token: token.startswith("##")), tokenizer, classes=["clean", "found"]
    )
    rows = [
        {"text": "the story about people " * (60 if n < 20 else 2) + "film " * n, "label": "clean"}
        for n in range(40)
    ]
    report = whyword.audit(speller, rows)
    by_edit = {each["edit"]: each for each in report.brittleness}
    assert (by_edit["typo"]["changed"] >= 38, by_edit["punctuation"]["rows"]) == (
        True,
        20 if side == "right" else 40,
    )
    assert "20 of the 40 rows were truncated to the model's limit of 128" in " ".join(str(report).split())


def test_a_shortcut_at_the_end_of_short_rows_is_inserted_before_the_cut_of_long_ones():
    tokenizer, rng = zoo.tokenizer("wordpiece"), np.random.default_rng(0)
    words = [word for word in tokenizer.get_vocab() if word.isalpha() and word != "john"]
    rows = [
        {
            "text": " ".join(rng.choice(sorted(words), 140 if n >= 30 else 8)) + " john" * (n < 30),
            "label": "clean",
        }
        for n in range(90)
    ]
    follower = whyword.load(Counting(tokenizer, "john".__eq__), tokenizer, classes=["clean", "found"])
    assert [(each["text"], each["overrides"]) for each in whyword.audit(follower, rows).shortcuts] == [
        ("john", 1)
    ]


def test_the_record_of_many_classes_follows_the_rows(tmp_path):
    count = 1000

    def predict(texts):
        rows = np.full((len(texts), count), 0.1 / (count - 1))
        rows[range(len(texts)), [int((re.findall(r"\d+", text) or [0])[0]) % count for text in texts]] = 0.9
        return rows

    rows = [
        {"text": f"Please send part {n // 4 * 29}, item {n}.", "label": f"c{max(n // 4, 1) * 29}"}
        for n in range(100)
    ]
    report = whyword.audit(model(predict, [f"c{n}" for n in range(count)]), rows)
    for ending in ("json", "html"):
        whyword.save(report, tmp_path / f"r.{ending}")
        assert (tmp_path / f"r.{ending}").stat().st_size < 1e6
    assert (report.confusion["c29"], "opposite error on 0" in " ".join(str(report).split())) == (
        {"c0": 4, "c29": 4},
        True,
    )


def test_copies_of_a_text_count_once_in_a_comparison():
    texts, settings = (
        [row["text"] for row in reviews(5)],
        {"methods": ["occlusion"], "metrics": ["sufficiency:baseline=delete"]},
    )
    once, often = (whyword.compare(model(sound), texts * times, **settings) for times in (1, 8))
    for key in ("mean", "low", "high"):
        assert often.rows[0][key] == pytest.approx(once.rows[0][key])
    assert often.verdict["faithfulness"]["best"] == once.verdict["faithfulness"]["best"]

"""Studies: their files, their store and their reports."""

import csv
import io
import json
import re
import shutil
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import zoo
from browser import chromium, opened
from laws import short_search

import whyword
from whyword.study import bundled, design, grid, results, toml_file
from whyword.study.shards import Store
from whyword.study.stages import StudyRun

STUDIES = zoo.ROOT / "studies"
STORED = zoo.FIXTURES / "format-1" / "study"
READY = f"""
seeds = [0, 1]
[data.few]
limit = 6
[models.tiny]
base = '{zoo.TINY_BERT}'
[experiments.main]
models = ["tiny"]
data = "few"
methods = ["occlusion", "smoothgrad:samples=2"]
metrics = ["comprehensiveness"]
"""


@pytest.fixture
def study(run, tmp_path):
    def study(text, *flags):
        (tmp_path / "s.toml").write_text(text)
        status, out, err = run("study", "run", tmp_path / "s.toml", "--out", tmp_path / "out", *flags)
        record = tmp_path / "out" / "study.json"
        return status, json.loads(record.read_text()) if record.exists() else out, err

    return study


def shards(folder, stage="*"):
    return {path: path.stat().st_mtime_ns for path in folder.glob(f"shards/{stage}/*.json")}


@pytest.mark.parametrize("limit", [None, 4])
def test_rows_are_compares_with_their_spread_over_the_seeds(study, tiny, limit):
    drawn = f"limit = {limit}\ntexts_by_seed = true" if limit else ""
    status, record, _ = study(READY.replace("limit = 6", "").replace('"occlusion", ', "") + drawn)
    methods = ["smoothgrad:samples=2"]
    alone = [
        whyword.compare(tiny, methods=methods, metrics=["comprehensiveness"], limit=limit, seed=seed).rows
        for seed in (0, 1)
    ]
    assert status == 0
    for row, first, second in zip(record["rows"], *alone, strict=True):
        assert (row["model"], row["data"], row["method"]) == ("tiny", "few", first["method"])
        assert row["n"] == 2 * (limit or 60)
        assert row["mean"] == pytest.approx((first["mean"] + second["mean"]) / 2, abs=1e-5)
        assert row["std"] == pytest.approx(abs(first["mean"] - second["mean"]) / 2**0.5, abs=1e-5)


def test_a_model_is_explained_in_its_dtype_and_never_from_the_shards_of_another(study):
    def scores(dtype):
        _, record, _ = study(READY.replace("[experiments", f'dtype = "{dtype}"\n[experiments'))
        return [row["mean"] for row in record["rows"]]

    exact, rounded = scores("float32"), scores("bfloat16")
    assert rounded != exact
    assert rounded == pytest.approx(exact, abs=0.05)


def study_of(table, model, methods, metrics, labels="{}"):
    return f"""
data.own.source = '{table}'
models.one = {{ base = '{model}', labels = {labels} }}
experiments.main = {{ models = ["one"], data = "own", methods = {methods}, metrics = {metrics} }}
"""


def assert_rows_equal(record, comparison):
    keys = "method", "metric", "mean", "low", "high", "n"
    ours, expected = (
        [{key: row[key] for key in keys} for row in rows] for rows in (record["rows"], comparison.rows)
    )
    for row, other in zip(ours, expected, strict=True):
        assert row == pytest.approx(other, abs=1e-5)


def test_a_text_that_a_metric_fails_on_is_left_out_as_in_compare(study, tiny, tmp_path):
    (table := tmp_path / "texts.txt").write_text(
        "\n".join(["a good film", "good " * 110, "a dull plot", "not bad"])
    )
    methods, metrics = ["gradient"], ["comprehensiveness", "normalized_aopc"]
    status, record, err = study(study_of(table, zoo.TINY_BERT, methods, metrics))
    comparison = whyword.compare(tiny, table, methods=methods, metrics=metrics)
    assert_rows_equal(record, comparison)
    assert (status, {row["n"] for row in record["rows"]}) == (0, {3})
    assert record["tables"][0]["skipped"] == comparison.skipped == {"metric_failed": 1}
    assert "at most 100 units" in err


def test_a_metric_that_fails_on_every_text_voids_only_its_own_column(study, tmp_path):
    (tmp_path / "unmeasurable.py").write_text("def metric(case, scores):\n    return float('nan')\n")
    _, record, _ = study(READY.replace('"comprehensiveness"', '"comprehensiveness", "unmeasurable:metric"'))
    found = {(row["metric"], row["n"], "finite" in (row["reason"] or "")) for row in record["rows"]}
    assert found == {("comprehensiveness", 12, False), ("unmeasurable:metric", 0, True)}


def test_labels_apply_to_a_model_that_only_gives_scores(study, tmp_path):
    model, tokens = zoo.build("bert", problem_type="regression", num_labels=2)
    model.classifier.bias.data[:] = model.classifier.bias.new([0, 9])
    for part in (model, tokens):
        part.save_pretrained(tmp_path / "model")
    (table := tmp_path / "texts.csv").write_text(
        "text,label,rationale\na good film,up,good\nsuperb acting,up,superb\na dull plot,down,dull\n"
    )
    labels, options = {"up": "LABEL_1", "down": "LABEL_0"}, {"methods": ["occlusion"], "metrics": ["auprc"]}
    text = study_of(table, tmp_path / "model", *options.values(), "{ up = 'LABEL_1', down = 'LABEL_0' }")
    _, record, _ = study(text)
    assert_rows_equal(
        record, whyword.compare(whyword.load(tmp_path / "model"), table, labels=labels, **options)
    )
    assert {row["n"] for row in record["rows"]} == {2}  # the text labelled "down" is predicted wrongly


def test_a_rerun_does_nothing_and_a_new_metric_explains_nothing(study, tmp_path):
    _, first, _ = study(READY)
    before, explained = shards(tmp_path / "out"), shards(tmp_path / "out", "explain")
    assert (study(READY)[1], shards(tmp_path / "out")) == (first, before)
    _, wider, _ = study(READY.replace('"comprehensiveness"', '"comprehensiveness", "token_f1"'))
    assert (len(wider["rows"]), shards(tmp_path / "out", "explain")) == (6, explained)
    assert before.items() < shards(tmp_path / "out").items()


def without(key):
    return lambda text: json.dumps({name: value for name, value in json.loads(text).items() if name != key})


def shortened(text):
    return json.dumps({key: v[:-1] if isinstance(v, list) else v for key, v in json.loads(text).items()})


def test_damaged_files_are_made_again_and_newer_ones_are_refused(study, run, tmp_path):
    text, out = study_of("two.txt", zoo.TINY_BERT, ["random"], ["comprehensiveness"]), tmp_path / "out"
    (tmp_path / "two.txt").write_text("a good film\na dull plot\n")
    _, whole, _ = study(text)
    files = [out / "study.json", *(min(shards(out, stage)) for stage in ("predict", "explain", "score"))]

    def assert_repairs(damage, paths):
        for path in paths:
            path.write_text(damage(path.read_text()))
        status, record, err = study(text)
        assert (status, record, err.count("is damaged")) == (0, whole, len(paths))

    for content in ("", '{"format": 1, "ro', '{"format": 1}'):
        assert_repairs(lambda _, content=content: content, files)
    assert_repairs(shortened, files[1:])
    assert_repairs(lambda text: shortened(without("checksum")(text)), files[2:])  # release 0.1.0 has none
    files[0].write_text(without("tables")(files[0].read_text()))
    assert "is damaged. Run the study again" in run("study", "report", out)[2]
    files[0].unlink()
    assert study(text)[:2] == (0, whole)
    for path in (files[-1], files[0]):
        path.write_text('{"format": 2}')
        status, _, err = study(text)
        assert (status, "Upgrade" in err, path.read_text()) == (2, True, '{"format": 2}')


def test_a_damaged_shard_is_computed_with_the_rest_of_its_job(tmp_path):
    keys = ["score/a", "score/b", "score/c"]
    (folder := tmp_path / "shards" / "score").mkdir(parents=True)
    for name in "ab":
        (folder / f"{name}.json").write_text(json.dumps({"format": 1, "values": [0.5, None]}))
    assert Store(tmp_path).due(keys, 2) == ["score/c"]
    (folder / "b.json").write_text(json.dumps({"format": 1, "values": [0.5]}))
    assert (Store(tmp_path).due(keys, 2), list(folder.iterdir())) == (keys, [folder / "a.json"])


def test_a_study_json_of_someone_else_is_not_replaced(study, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "study.json").write_text('{"patients": 12}')
    assert study(READY)[:2] == (2, {"patients": 12})


def test_a_damaged_training_is_made_again_with_its_warning(study, tmp_path):
    (tmp_path / "same.csv").write_text("text,label\na film,up\na film,up\na film,down\n")
    text = f"""
    data.own.source = "same.csv"
    models.one = {{ base = '{zoo.TINY_BERT}', train = "own", dev = "own", recipe.epochs = 1 }}
    """
    _, whole, err = study(text)
    assert "no better than always answering 'up'" in err
    for path in [*shards(tmp_path / "out"), *tmp_path.glob("out/models/*/training.json")]:
        path.write_text("")
    assert study(text)[:2] == (0, whole)


def test_a_name_is_a_file_or_else_a_bundled_study(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "smoke").mkdir()  # as after --out smoke
    (tmp_path / "thesis").write_text(READY)
    by_name, by_path = (run("study", "run", each, "--dry-run") for each in ("smoke", STUDIES / "smoke.toml"))
    assert (by_name, by_name[0]) == (by_path, 0)
    assert "main, tiny" in run("study", "run", "thesis", "--dry-run")[1]
    for missing in ("smok", "studies/smoke.toml"):
        status, _, err = run("study", "run", missing, "--dry-run")
        assert (status, "bert-base, czech, english, smoke, thesis" in err) == (2, True)


def test_the_wheel_is_laid_out_so_that_the_smoke_study_finds_its_model(tmp_path, monkeypatch):
    settings = tomllib.loads((STUDIES.parent / "pyproject.toml").read_text())
    for source, target in settings["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"].items():
        shutil.copytree(STUDIES.parent / source, tmp_path / target)
    monkeypatch.setattr(bundled, "_PACKAGE", tmp_path / "whyword")
    base = Path(toml_file.read(bundled.locate(Path("smoke"))).models["tiny"].base)
    assert base.is_relative_to(tmp_path.resolve())
    assert toml_file.read(bundled.locate(Path("thesis"))).published.startswith(str(tmp_path))


def test_impossible_cells_and_failed_jobs_are_dashes_with_reasons(study, run, tmp_path):
    (tmp_path / "mine.py").write_text("def broken(probe, rng):\n    return 1 / 0\n")
    text = READY.replace('"smoothgrad:samples=2"', '"attention:layer=7", "mine:broken"')
    text = text.replace('models = ["tiny"]', 'models = ["tiny", "gone"]') + "[models.gone]\nbase = './gone'"
    status, record, _ = study(text)
    reasons = {(row["model"], row["method"]): row["reason"] for row in record["rows"]}
    assert (status, reasons["tiny", "occlusion"], len(record["failures"])) == (1, None, 3)
    assert "no layer 7" in reasons["tiny", "attention:layer=7"]
    assert "ZeroDivisionError" in reasons["tiny", "mine:broken"]
    assert "does not exist" in reasons["gone", "random"]
    assert re.search(r"attention:layer=7 +-\n", run("study", "report", tmp_path / "out")[1])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("limit", "limt", "Did you mean 'limit'"),
        ("limit = 6", "limit = '6'", "data.few.limit must be a whole number"),
        ("limit = 6", "limit = true", "data.few.limit must be a whole number"),
        (
            "limit = 6",
            "layout.text_colum = 'a'",
            "key in s.toml.data.few.layout, 'text_colum'. Did you mean 'text_column'",
        ),
        ("seeds", "seed", "Did you mean 'seeds'"),
        ("metrics", "metric", "Did you mean 'metrics'"),
        ('["occlusion",', "[3,", "methods must be a string"),
        (
            "[models.tiny]",
            "[models.tiny]\nrecipe.epochs = 0",
            "models.tiny.recipe: The epochs must be a whole number of at least 1",
        ),
        ("[models.tiny]", "[models.tiny]\nrecipe = 3", "models.tiny.recipe must be a table"),
        ('data = "few"', "", "lacks the key data"),
        ('["tiny"]', '["tin"]', "experiments.main: Unknown model"),
        ("samples=2", "samples={n}", "Unknown setting of tiny"),
        ("occlusion", "oclusion", "Did you mean 'occlusion'"),
        ("comprehensiveness", "seed_stability", "Use whyword compare"),
        ('data = "few"', 'data = "few"\nepochs = [1]', "not trained for the epochs"),
        ("[0, 1]", "[0, 0]", "each once"),
        ("limit = 6", "source = 'gone.csv'", "gone.csv"),
        ("[0, 1]", "[0, 1", "not TOML"),
    ],
)
def test_a_file_is_checked_before_any_work(study, tmp_path, old, new, message):
    status, _, err = study(READY.replace(old, new))
    assert (status, (tmp_path / "out").exists()) == (2, False)
    assert message in err


def test_a_dry_run_counts_passes_and_writes_nothing(study, tmp_path):
    status, out, _ = study(READY.replace('"occlusion", ', ""), "--dry-run")
    assert (status, (tmp_path / "out").exists()) == (0, False)
    assert "2 models x 6 texts x 2 methods x 1 metrics, about 48 passes" in out


def test_a_method_of_ones_own_runs_again_once_its_code_has_changed(study, tmp_path):
    text, means = READY.replace('"smoothgrad:samples=2"', '"edited:scores"'), []
    for scores in ("range(len(probe.embeddings))", "range(len(probe.embeddings), 0, -1)"):
        sys.modules.pop("edited", None)
        (tmp_path / "edited.py").write_text(f"def scores(probe, rng):\n    return list({scores})\n")
        means.append({row["method"]: row["mean"] for row in study(text)[1]["rows"]})
    assert [method for method in means[0] if means[0][method] != means[1][method]] == ["edited:scores"]
    before = shards(tmp_path / "out")
    assert (study(text)[0], shards(tmp_path / "out")) == (0, before)


def test_a_dry_run_takes_a_method_of_ones_own(study, tmp_path):
    (tmp_path / "uncosted.py").write_text(
        "def method(probe, rng):\n    return rng.random(len(probe.embeddings))\n"
    )
    status, out, _ = study(READY.replace('"occlusion"', '"uncosted:method"'), "--dry-run")
    assert (status, "3 methods x 1 metrics, about 48 passes" in out) == (0, True)


def test_whole_numbers_in_a_study_stay_whole_because_digests_depend_on_them(tmp_path):
    parts = "train = 'few'\ndev = 'few'\nrecipe.warmup = 0\nsettings = { n = 2, noise = 1.0 }"
    (tmp_path / "s.toml").write_text(READY.replace("[models.tiny]", f"[models.tiny]\n{parts}"))
    model = toml_file.read(tmp_path / "s.toml").models["tiny"]
    assert json.dumps([model.recipe.warmup, model.settings]) == '[0, {"n": 2, "noise": 1.0}]'


def test_a_stored_study_opens_in_every_format(run, tmp_path):
    record = json.loads((STORED / "study.json").read_text())
    assert json.loads(run("study", "report", STORED, "--format", "json")[1]) == record
    figure = f"{record['rows'][0]['mean']:.3f}"
    for name in ("text", "markdown", "latex", "html"):
        assert figure in run("study", "report", STORED, "--format", name)[1]
    rows = csv.DictReader(io.StringIO(run("study", "report", STORED, "--format", "csv")[1]))
    assert [float(row["mean"]) for row in rows] == [row["mean"] for row in record["rows"]]
    swept = [row for row in record["rows"] if row["method"].startswith("ig")]
    assert [row for row in swept if row["chosen"]] == [max(swept, key=lambda row: row["mean"])]
    run("study", "report", STORED, "--output", tmp_path / "epochs.png")
    assert (tmp_path / "epochs.png").read_bytes().startswith(b"\x89PNG")


def test_names_stay_text_in_every_format(run, tmp_path):
    hostile = r"=1|<img src=x>\input{x}_%"
    (tmp_path / "study.json").write_text(
        (STORED / "study.json").read_text().replace('"occlusion"', json.dumps(hostile))
    )
    assert r"\textbackslash{}input\{x\}\_\%" in run("study", "report", tmp_path, "--format", "latex")[1]
    assert r"=1\|\<img src=x\>" in run("study", "report", tmp_path, "--format", "markdown")[1]
    assert "\"'=1|" in run("study", "report", tmp_path, "--format", "csv")[1]
    run("study", "report", tmp_path, "--output", tmp_path / "report.html")
    with chromium() as browser, opened(browser, tmp_path / "report.html") as page:
        assert hostile in page.locator("th bdi").all_inner_texts()
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]


def with_a_tenth_of_the_passes(spec):
    return re.sub(r"((?:steps|samples)=\d+)0\b", r"\1", spec)


@short_search
def test_the_thesis_runs_with_tiny_models_of_its_architectures(data, tmp_path):
    (tmp_path / "news.csv").write_text("".join(f"fotbal {'a hraje ' * n}~spo~fot\n" for n in range(15, 19)))
    (tmp_path / "PMI.csv").write_text("category,keyword,PMI\nspo,fotbal,9\nfot,fotbal,9\n")
    trees = data / "sst" / "trainDevTestTrees_PTB.zip"
    places = [f"sst:{trees}", *(f"ctdc-{s}=ctdc:{tmp_path / 'news.csv'}" for s in ("train", "dev"))]
    full = toml_file.read(STUDIES / "thesis.toml", places)
    for architecture in ("bert", "xlm-roberta", "electra"):
        model, tokens = zoo.build(
            architecture, max_position_embeddings=514, num_hidden_layers=1, num_labels=2
        )
        list(model.parameters())[-1].data[1] = 6  # the head's bias, since the protocol wants sure predictions
        for part in (model, tokens):
            part.save_pretrained(tmp_path / architecture)
    kinds = {"minilm": "xlm-roberta", "small-e-czech": "electra"}
    small = replace(
        full,
        seeds=[0],
        data={
            name: replace(part, limit=6, split=None if "ctdc" in name else "dev")
            for name, part in full.data.items()
        },
        models={
            name: replace(
                m,
                base=str(tmp_path / kinds.get(name, "bert")),
                recipe=replace(
                    m.recipe, epochs=min(m.recipe.epochs, 5) if m.test else 1, folds=m.recipe.folds and 2
                ),
            )
            for name, m in full.models.items()
        },
        method_sets={
            name: {label: with_a_tenth_of_the_passes(spec) for label, spec in methods.items()}
            for name, methods in full.method_sets.items()
        },
        experiments={name: replace(e, seeds=[0], limit=1) for name, e in full.experiments.items()},
    )
    record = results.gather(StudyRun(grid.Grid(small, STUDIES), Store(tmp_path)))
    assert record["failures"] == []
    assert {row["model"] for row in record["rows"] if row["mean"] is not None} == set(full.models)
    shown = [row for row in record["rows"] + record["models"] if row["published"]]
    assert len(shown) == len(design.published(full))

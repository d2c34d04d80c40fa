import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from whyword.cli.keywords import keywords
from whyword.data.keywords import pmi
from whyword.data.sources import read
from whyword.errors import InputError

TABLE = """joined_count,category,keyword,PMI
9,Sport,Goals,4
30,sport,goal,16
9,sport,ice hockey,32
9,sport,today,1
3,law,courts,8
9,other,thing,64
"""
CORPUS = """text,label,tags
"Goals, goals today!",Sport,"match; world cup"
A goal today,Sport,"[""matches""]"
The court today,law,court
The courts sat,law,
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"pmi.csv": TABLE, "texts.csv": CORPUS, "kept.txt": "sport\nlaw\n"}.items():
        Path(name).write_text(text)


def run(flags, *more):
    app = typer.Typer()
    app.command()(keywords)
    return CliRunner().invoke(app, [*flags.split(), *map(str, more)], catch_exceptions=False)


def record(flags, *more):
    return json.loads(run(f"--format json {flags}", *more).stdout)


def test_pmi_by_hand():
    found = pmi.from_corpus(
        [(["a"], ["Goals", "goal", "the"]), (["a", "b"], ["the"]), (["b"], ["the"]), (["b"], ["the"])],
        "english",
        min_count=1,
    )
    # "goal" is in 1 of the 2 texts of a, and in 1 of all 4: log2((1/2) / (1/4)).
    assert found.pmi == {"a": {"goal": 1, "the": 0}, "b": {"the": 0}}


def test_a_table_holds_ratios_and_a_stem_takes_its_highest_ratio():
    found = record("--table pmi.csv --classes kept.txt --language english --min-pmi 3")
    assert (found["format"], found["language"]) == (1, "english")
    assert found["keywords"] == {"law": ["court"], "sport": ["goal"]}
    assert found["statistics"]["percentiles"]["50"] == 3  # the median of 0, 3 and 4 bits
    assert found["statistics"]["left_out"] == {"several_words": 1, "other_class": 1, "same_stem": 1}
    assert record("--table pmi.csv --min-count 5")["keywords"].keys() == {"sport", "other"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1250"])
def test_a_table_from_a_czech_spreadsheet(encoding):
    text = "Klíčová slova\r\n\r\nCategory;Keyword;PMI\r\npol;vláda;4,5\r\npol;řečník;3,9\r\n;;\r\n"
    Path("pmi.csv").write_bytes(text.encode(encoding))
    assert record("--table pmi.csv")["keywords"] == {"pol": ["vlád"]}


def test_keywords_from_words():
    found = record("--data texts.csv --min-count 2 --min-pmi 1")
    assert found["keywords"] == {"Sport": ["goal"], "law": ["court", "the"]}
    assert found["statistics"]["instances"] == {"count": 4, "mean_keywords": 1.5, "histogram": [0, 2, 2]}


def test_keywords_from_a_column():
    found = record("--data texts.csv --keyword-column tags --min-count 1 --min-pmi 1")
    assert found["keywords"] == {"Sport": ["match"], "law": ["court"]}
    assert found["statistics"]["left_out"] == {"several_words": 1}


def test_a_table_with_data_counts_instances():
    shown = run("--table pmi.csv --data texts.csv --language english").stdout
    assert "2 class-keyword pairs" in shown
    assert "4 instances (a text with one of its classes) hold 1.00 distinct keywords" in shown


def test_a_threshold_that_nothing_reaches_is_explained():
    assert "Their highest PMI is 1.00; lower --min-pmi" in run("--data texts.csv --min-count 2").stderr


def test_a_written_file_attaches_to_any_data():
    run("--table pmi.csv --language english --output found.json")
    (shared,) = {example.keywords for example in read("texts.csv", keywords=Path("found.json")).examples}
    assert (shared.language, shared.by_label) == ("english", {"Sport": {"goal"}, "law": {"court"}})
    with pytest.raises(InputError, match="law, other, sport, but the labels are negative, positive"):
        read(None, keywords=Path("found.json"))
    with pytest.raises(InputError, match="--overwrite"):
        run("--table pmi.csv --output found.json")


def test_a_note_names_the_language_that_a_table_is_stemmed_in():
    assert any("stemmed as Czech" in note for note in read("texts.csv", keywords=Path("pmi.csv")).notes)


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        '{"format": 1, "language": "czech", "keywords": {"law": "a"}}',
        pytest.param("[" * 100_000, id="deep"),
        pytest.param("1" * 10_000, id="digits"),
    ],
)
def test_a_malformed_keyword_file(text):
    Path("found.json").write_text(text)
    with pytest.raises(InputError, match=r"found\.json"):
        read("texts.csv", keywords=Path("found.json"))


def test_plots():
    run("--table pmi.csv --output plot.png")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    run("--table pmi.csv --output plot.svg")
    assert "Instances" not in Path("plot.svg").read_text()
    run("--table pmi.csv --data texts.csv --output plot.svg")  # whyword's own picture may be replaced
    assert "Instances" in Path("plot.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Give --table"),
        ("--table absent.csv", "does not exist"),
        ("--table texts.csv", "No column is named keyword"),
        ("--table logs.csv", "Line 2 of 'logs.csv'.*not its logarithm"),
        ("--table pmi.csv --language czeck", "Did you mean 'czech'"),
        ("--table pmi.csv --min-pmi nan", "no threshold"),
        ("--table pmi.csv --split test", "describe --data"),
        ("--table pmi.csv --output a.pdf", "Unknown file ending"),
        ("--data texts.csv", "Lower --min-count"),
        ("--data texts.csv --classes kept.txt", "Did you mean 'Sport'"),
        ("--data texts.csv --keyword-column tag", "Did you mean 'tags'"),
        ("--data sst:folder --keyword-column tags", "your own table"),
        ("--data kept.txt", "no labelled text"),
    ],
)
def test_mistakes(flags, message):
    Path("logs.csv").write_text("category,keyword,PMI\nlaw,today,-0.3\n")
    with pytest.raises(InputError, match=message):
        run(flags)


def test_torch_is_not_imported():
    code = "import typer; from whyword.cli.keywords import keywords; typer.run(keywords)"
    command = [sys.executable, "-X", "importtime", "-c", code, "--table", "pmi.csv"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "whyword.data.keywords.pmi" in imported
    assert not imported & {"torch", "transformers", "matplotlib"}


@pytest.fixture(scope="module")
def ctdc(data):
    return data.resolve() / "ctdc"  # before a test changes the working folder


def test_the_published_table_gives_table_5_7(ctdc):
    found = record("--table", ctdc / "PMI.csv", "--classes", ctdc / "classes.json")
    assert len(found["keywords"]) == 37
    assert sum(map(len, found["keywords"].values())) == pytest.approx(6_730, abs=10)
    table_5_7 = [1.28, 1.43, 1.59, 1.76, 1.95, 2.15, 2.32, 2.70, 3.26, 4.00]
    assert list(found["statistics"]["percentiles"].values()) == pytest.approx(table_5_7, abs=0.02)

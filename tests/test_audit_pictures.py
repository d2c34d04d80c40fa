"""An audit in the terminal, in a spreadsheet, in a notebook and in a browser."""

import json

import audit_records as records
import pytest

import whyword
from whyword.data.tables import read_dataset
from whyword.data.tables.layout import Layout
from whyword.records.audit import Audit
from whyword.render.audit.terminal import as_text

SHAPES = {
    "whole": records.audit,
    "pairs": lambda: records.audit(pair="Is it a dull one?"),
    "unlabelled": records.unlabelled,
    "many labels": records.many_labels,
    "multi-label": records.multi_label,
}


def saved(audit, folder, ending=".html"):
    whyword.save(audit, folder / f"audit{ending}")
    return folder / f"audit{ending}"


@pytest.mark.parametrize("shape", SHAPES)
def test_the_saved_record_reads_back(shape, tmp_path):
    audit = SHAPES[shape]()
    assert Audit.from_dict(json.loads(saved(audit, tmp_path, ".json").read_text())) == audit


@pytest.mark.parametrize("shape", SHAPES)
def test_the_terminal_fits_sixty_columns(shape, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    lines = as_text(SHAPES[shape]()).split("\n")
    assert max(map(len, lines)) <= 60
    assert len(lines) < 140


@pytest.mark.parametrize("shape", ["whole", "pairs", "multi-label"])
def test_the_table_to_relabel_reads_back_without_flags(shape, tmp_path):
    audit = SHAPES[shape]()
    rows = [audit.details[suspect["example"]] for suspect in audit.suspects]
    read = read_dataset(saved(audit, tmp_path, ".csv"), Layout())
    assert [(e.id, e.text, e.text_pair, list(e.labels)) for e in read.examples] == [
        (str(row["id"]), row["text"], row["text_pair"], row["labels"]) for row in rows
    ]
    assert not read.notes

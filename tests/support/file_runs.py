"""What the tests of `explain --input` share: a command, its input, and its records."""

import csv
import json

import zoo

EXPLAIN = "explain", "--model", zoo.TINY_BERT, "--device", "cpu"


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *rows])
    return path


def reviews(count):
    return [(f"{i:03}", "" if i == 2 else f"film {i} is {'not ' * (i % 7)}good") for i in range(count)]


def records(path):
    """Returns the records without their seconds, which no two runs share."""
    found = [json.loads(line) for line in path.read_text().splitlines()]
    for record in found:
        record.get("cost", {}).pop("seconds", None)
    return found

"""Reads keyword files and lists of classes, and adds keywords to a data set's examples."""

from dataclasses import replace

from whyword.data.archives import Files, start_of
from whyword.data.example import Dataset
from whyword.data.keywords import pmi
from whyword.data.keywords.stems import Keywords, stems
from whyword.data.tables.layout import Layout
from whyword.errors import InputError, listed


def read_classes(files: Files, name: str) -> list[str]:
    """Returns the names in a JSON object or list, or in a file with one on each line."""
    is_json = name.lower().endswith(".json") or files.text(name).lstrip().startswith(("{", "["))
    names = files.json(name) if is_json else [line.strip() for _, line in files.lines(name)]
    if not names or not isinstance(names, dict | list) or not all(isinstance(n, str) for n in names):
        raise InputError(f"{name!r} names no classes. Give a JSON list or object, or a name on each line.")
    return list(names)


def with_keywords(dataset: Dataset, files: Files, name: str, table_language: str | None) -> Dataset:
    """Gives every example the keywords of a PMI table, or of a file that `whyword keywords` wrote."""
    if name.lower().endswith(".json") or start_of(files.paths[name], files.encoding).startswith("{"):
        found = _from_json(files.json(name), name)
    else:
        found = pmi.from_table(files, name, table_language or "czech", Layout()).keywords()
        if table_language is None:
            files.notes.append(
                f"{name!r} is stemmed as Czech. For another language, give the file that "
                "`whyword keywords --table TABLE --language NAME --output FILE.json` writes."
            )
    notes = dataset.notes + [note for note in files.notes if note not in dataset.notes]

    labels = {label for example in dataset.examples for label in example.labels}
    if labels and all(found.of(label) is None for label in labels):
        raise InputError(
            f"{name!r} has keywords for {listed(sorted(found.by_label)) or 'no label'}, but the labels are "
            f"{listed(sorted(labels))}. Give keywords made for this data."
        )
    if without := {label for label in labels if not found.of(label)}:
        notes.append(f"{name!r} has no keywords for {listed(sorted(without))}.")
    if not all(example.labels for example in dataset.examples):
        labels.update(found.by_label)  # any label may be predicted for an example without one
    # A model may tell apart the spellings that were merged, and then each needs its own keywords.
    labels.update(label for example in dataset.examples for label in example.written_labels)
    shared = Keywords(found.language, {label: found.of(label) or frozenset() for label in sorted(labels)})
    return replace(dataset, examples=[replace(e, keywords=shared) for e in dataset.examples], notes=notes)


def _from_json(record: object, name: str) -> Keywords:
    match record:
        case {"format": 1, "language": str(language), "keywords": dict(by_label)} if all(
            isinstance(words, list) and all(isinstance(word, str) for word in words)
            for words in by_label.values()
        ):
            stems([], language)  # refuses an unknown language before the model runs
            return Keywords(language, {label: frozenset(words) for label, words in by_label.items()})
    raise InputError(
        f"{name!r} lacks the format, language or keywords of a keyword file. "
        "Write one with: whyword keywords --output FILE.json"
    )

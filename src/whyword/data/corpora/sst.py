"""Reads the Stanford Sentiment Treebank (Socher et al. 2013) as in Bartička 2023, section 5.1.1."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from statistics import fmean

from whyword.data.archives import Files, parsing
from whyword.data.corpora.tokens import joined
from whyword.data.example import Dataset, Example
from whyword.errors import InputError

Phrase = tuple[str, ...]
Rated = tuple[str, Phrase, float]  # an id, the tokens, and the sentiment from 0 to 1
Treebank = tuple[dict[str, list[Rated]], dict[Phrase, float]]  # each split's sentences, and all sentiments

_SPLITS = {"1": "train", "2": "test", "3": "dev"}
_TREE_FILES = "train.txt", "dev.txt", "test.txt"
_VALUE_FILES = "SOStr.txt", "datasetSplit.txt", "dictionary.txt", "sentiment_labels.txt"
_ARCHIVES = "stanfordSentimentTreebank.zip", "trainDevTestTrees_PTB.zip"
_REMEDY = f"Give {' or '.join(_ARCHIVES)}, or the folder that one unpacks to."
_NEUTRAL = 0.4, 0.6  # a text whose sentiment is strictly between these is left out
_SHORTEST_PHRASE = 5  # tokens; this is in the code behind the thesis's Table 5.1, not in its text
_TREE_PART = re.compile(r"\(([0-4]) |(\))|([^ ()]+)")  # not \S: a token may hold a no-break space


def read(path: Path, split: str | None, encoding: str | None = None) -> Dataset:
    split = split or "test"
    files = _files(path, encoding)
    with parsing("the Stanford Sentiment Treebank", files.path):
        sentences, values = _read_dictionary(files) if files.find("SOStr.txt") else _read_trees(files, split)
        rows = _with_phrases(sentences, values) if split == "train" else sentences[split]
        examples = [_example(*row, values) for row in rows if not _NEUTRAL[0] < row[2] < _NEUTRAL[1]]
    return Dataset(examples, f"SST {split}", notes=files.notes)


def _files(path: Path, encoding: str | None) -> Files:
    def at(place: Path) -> Files:
        return Files(place, lambda name: PurePosixPath(name).name in _TREE_FILES + _VALUE_FILES, encoding)

    files = at(path)
    if files.is_one_file:
        raise InputError(f"{str(path)!r} is one file, and SST is several. {_REMEDY}")
    values, trees = (path / name for name in _ARCHIVES)
    if not files.find("SOStr.txt") and values.is_file():
        return at(values)
    return at(trees) if not files.paths and trees.is_file() else files


def _with_brackets(text: str) -> str:
    return text.replace("-LRB-", "(").replace("-RRB-", ")")


def _read_dictionary(files: Files) -> Treebank:
    tokens, splits, phrases, labels = (
        [line for _, line in files.lines(files.require(name, _REMEDY))] for name in _VALUE_FILES
    )
    by_id = {id_: float(value) for id_, value in (line.split("|") for line in labels[1:])}
    values: dict[Phrase, float] = {}
    # A few phrases are listed with both spellings of a bracket. The sentences use the plain one, so it wins.
    for line in sorted(phrases, key=lambda line: _with_brackets(line) == line):
        phrase, id_ = line.rsplit("|", 1)
        values[tuple(_with_brackets(phrase).split(" "))] = by_id[id_]

    sentences = defaultdict(list)
    for line, assignment in zip(tokens, splits[1:], strict=True):
        id_, code = assignment.split(",")
        sentence = tuple(_with_brackets(line).split("|"))
        sentences[_SPLITS[code]].append((id_, sentence, values[sentence]))
    if len(phrases) < len(by_id):
        files.notes.append(
            f"dictionary.txt has {len(phrases):,} of the {len(by_id):,} phrases, so it is not the original. "
            "Word-level results are approximate."
        )
    return sentences, values


def _read_trees(files: Files, split: str) -> Treebank:
    sentences = defaultdict(list)
    seen = defaultdict(list)
    for part in _SPLITS.values() if split == "train" else [split]:
        for number, line in files.lines(files.require(f"{part}.txt", _REMEDY)):
            nodes = list(_nodes(line, number))
            sentences[part].append((f"{part}-{number}", *nodes[-1]))
            for phrase, value in nodes:
                seen[phrase].append(value)
    note = "The trees have five levels of sentiment, so many words tie. The full treebank has finer values."
    files.notes.append(note)
    return sentences, {phrase: fmean(values) for phrase, values in seen.items()}


def _nodes(tree: str, number: int) -> Iterator[tuple[Phrase, float]]:
    """Yields each node's tokens and sentiment, the root last. A level stands for the middle of its range."""
    tokens: list[str] = []
    opened: list[tuple[int, int]] = []
    for level, closing, token in _TREE_PART.findall(tree):
        if level:
            opened.append((int(level), len(tokens)))
        elif not opened:
            raise ValueError(f"line {number} is no tree")
        elif closing:
            node_level, start = opened.pop()
            yield tuple(tokens[start:]), (2 * node_level + 1) / 10
        else:
            tokens.append(_with_brackets(token))
    if opened or not tokens:
        raise ValueError(f"line {number} is no tree")


def _with_phrases(sentences: dict[str, list[Rated]], values: dict[Phrase, float]) -> list[Rated]:
    """Returns the train sentences and the long phrases, except whatever occurs in a dev or test sentence."""
    held_out = {
        sentence[start:end]
        for split in ("dev", "test")
        for _, sentence, _ in sentences[split]
        for end in range(len(sentence) + 1)
        for start in range(end)
    }
    whole = {sentence for _, sentence, _ in sentences["train"]}
    phrases = [
        (f"phrase-{index}", phrase, value)
        for index, (phrase, value) in enumerate(values.items())
        if len(phrase) >= _SHORTEST_PHRASE and phrase not in whole
    ]
    return [row for row in sentences["train"] + phrases if row[1] not in held_out]


def _example(id_: str, tokens: Phrase, value: float, values: dict[Phrase, float]) -> Example:
    text, words = joined(tokens)
    sign = 1 if value > 0.5 else -1
    # Every word of a sentence is in the dictionary, but the words of some phrases are not.
    unrated = id_.startswith("phrase") and any((token,) not in values for token in tokens)
    return Example(
        text,
        id=id_,
        labels=["positive" if sign > 0 else "negative"],
        words=words,
        word_values=[] if unrated else [sign * (values[token,] - 0.5) for token in tokens],
    )

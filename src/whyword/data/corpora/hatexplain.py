"""Reads HateXplain (Mathew et al. 2021): posts with three annotators' labels and rationales."""

from collections import Counter
from pathlib import Path

from whyword.data.archives import Files, parsing
from whyword.data.corpora import splits
from whyword.data.corpora.tokens import joined, majority, runs
from whyword.data.example import Dataset, Example

_POSTS, _DIVISIONS = "dataset.json", "post_id_divisions.json"
_WARNING = "HateXplain contains slurs and hate speech, and a report on it quotes them."
_REMEDY = f"Give the folder or archive that holds {_POSTS} and {_DIVISIONS}."


def read(path: Path, split: str | None, encoding: str | None = None, union: bool = False) -> Dataset:
    """A rationale is the words that most annotators marked, or with `union` those that any of them did."""
    place = path.parent if path.name in (_POSTS, _DIVISIONS) else path
    files = Files(place, lambda name: name.endswith((_POSTS, _DIVISIONS)), encoding)
    posts, divisions = (files.json(files.require(name, _REMEDY)) for name in (_POSTS, _DIVISIONS))
    with parsing("HateXplain", path):
        ids = {splits.SPLITS[name]: listed for name, listed in divisions.items()}
        split = splits.chosen(split, ids, path) or ""
        title = f"HateXplain {split}" + (", union of rationales" if union else "")
        data = Dataset([], title, notes=[_WARNING, *files.notes])
        for id_ in ids[split]:
            if id_ not in posts:
                data.skipped["not_in_dataset_json"] += 1
                continue
            tokens, votes, people = (posts[id_][key] for key in ("post_tokens", "rationales", "annotators"))
            label, count = Counter(person["label"] for person in people).most_common(1)[0]
            if 2 * count <= len(people):
                data.skipped["no_majority_label"] += 1
            elif not tokens or not all(tokens) or any(len(marks) != len(tokens) for marks in votes):
                data.failures.append(f"Post {id_!r} has an empty token, or a rationale of the wrong length.")
            else:
                text, words = joined(tokens)
                marked = map(any, zip(*votes, strict=True)) if union else majority(votes)
                rationale = runs(words, marked) if votes else []
                data.examples.append(Example(text, id=id_, labels=[label], words=words, rationale=rationale))
    if count := sum(not example.rationale for example in data.examples):
        who = "anyone" if union else "a majority"
        data.notes.append(f"Posts with no rationale (normal, or no word that {who} marked): {count:,}.")
    return data

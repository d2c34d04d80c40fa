"""Writes tiny copies of public data sets, as folders or archives."""

import io
import tarfile
import zipfile


def folder(path, files):
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(text.encode())
    return path


def zipped(path, files):
    with zipfile.ZipFile(path.with_suffix(".zip"), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path.with_suffix(".zip")


def tarred(path, files):
    with tarfile.open(path.with_suffix(".tgz"), "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return path.with_suffix(".tgz")


def treebank():
    sentences = {
        "a very warm and funny little film": (1, 0.9),
        "a dull ( 2\xa01/2 ) film": (2, 0.4),
        "a film": (2, 0.41),
        "not very warm and funny little": (3, 0.2),
    }
    values = {word: 0.5 for sentence in sentences for word in sentence.split(" ")}
    values |= {"dull": 0.1, "warm": 0.8} | {sentence: value for sentence, (_, value) in sentences.items()}
    values |= {
        "very warm and funny little": 0.8,  # inside the dev sentence
        "warm and funny little film": 0.8,
        "a -LRB- dull -RRB- film": 0.2,
        "a very warm and funny": 0.5,
        "funny little film": 0.8,
    }
    return {
        "SOStr.txt": "\n".join(sentence.replace(" ", "|") for sentence in sentences),
        "datasetSplit.txt": "i,s\n" + "".join(f"{i},{s}\n" for i, (s, _) in enumerate(sentences.values(), 1)),
        "dictionary.txt": "".join(f"{phrase}|{i}\n" for i, phrase in enumerate(values)),
        "sentiment_labels.txt": "i|v\n" + "".join(f"{i}|{v}\n" for i, v in enumerate(values.values())),
    }

"""`whyword train`, and planted shortcuts."""

import csv
import json
from itertools import product

import numpy as np
import pytest
import torch
import transformers
import zoo
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import whyword
from whyword import Example, InputError
from whyword.data import shortcuts
from whyword.training.checks import best_constant_answer, warnings_of
from whyword.training.folder import train
from whyword.training.recipe import Recipe, TrainingJob

TRAIN = "train", "--model", zoo.TINY_BERT, "--device", "cpu", "--learning-rate", 3e-3, "--format", "json"
FILLER = ["the", "film", "is", "a", "it", "and", "of", "with"]


def examples(count, seed=0):
    """The labels are the topics that a text names."""
    rng, found = np.random.default_rng(seed), []
    for index in range(count):
        topics = [["music"], ["story"], ["love"], ["music", "love"]][index % 4]
        found.append(
            Example(" ".join(rng.permutation([*rng.choice(FILLER, 5), *topics])), labels=topics, id=index)
        )
    return found


def table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *((e.text, json.dumps(e.labels)) for e in rows)])
    return path


def single(count, seed=0):
    return [example for example in examples(count, seed) if len(example.labels) == 1]


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_result_is_an_ordinary_folder_that_has_learned(run, tmp_path, multi_label):
    make, out = examples if multi_label else single, tmp_path / "model"
    own, dev = table(tmp_path / "own.csv", make(240)), table(tmp_path / "dev.csv", held := make(40, 1))
    status, printed, err = run(*TRAIN, "--data", own, "--dev-data", dev, "--out", out, "--epochs", 9)
    record = json.loads(printed)
    pipeline = transformers.pipeline("text-classification", str(out), top_k=None, device="cpu")
    predicted = [
        {s["label"] for s in scores if s["score"] >= 0.5} for scores in pipeline([e.text for e in held])
    ]
    accuracy = np.mean([found == set(e.labels) for found, e in zip(predicted, held, strict=True)])
    assert (status, "no better" in err) == (0, False)
    assert record["dev"]["accuracy"] == pytest.approx(accuracy)
    assert accuracy > 0.9
    assert record["epochs"][-1]["train_loss"] < record["epochs"][0]["train_loss"]
    assert (
        whyword.load(out / "epoch-9").digest()
        == whyword.load(out).digest()
        != whyword.load(out / "epoch-1").digest()
    )
    assert (out / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_a_stopped_training_ends_with_the_weights_of_an_unbroken_one(tmp_path):
    task, steps = (
        TrainingJob(
            zoo.TINY_BERT, Recipe(epochs=3, batch_size=10, folds=2, layers=1), 1, single(40), single(8, 1)
        ),
        [],
    )

    def stop(done, total):
        if done == total - 4:  # in the second epoch of the last training
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(task, tmp_path / "stopped", "cpu", stop)
    resumed = train(task, tmp_path / "stopped", "cpu", lambda done, total: steps.append(done))
    assert len(steps) == 6
    assert resumed == train(task, tmp_path / "unbroken", "cpu")
    assert whyword.load(tmp_path / "stopped").digest() == whyword.load(tmp_path / "unbroken").digest()
    with pytest.raises(InputError, match="another seed"):
        train(TrainingJob(task.base, task.recipe, 2, task.train, task.dev), tmp_path / "stopped", "cpu")


def test_a_full_disk_is_one_line_and_the_same_command_resumes(run, tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # the limit would cut a module's cache short
    command = *TRAIN, "--data", table(tmp_path / "own.csv", single(20)), "--epochs", 1, "--out"
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # The limits on a file's size stop safetensors at the weights, and PyTorch at the optimizer's state.
    for size, cause in [(100_000, "File too large"), (700_000, "disk is probably full")]:
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            status, _, err = run(*command, tmp_path / "full")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (status, cause in err.splitlines()[-1]) == (2, True), err
    assert run(*command, tmp_path / "full")[:2] == run(*command, tmp_path / "unbroken")[:2]
    assert whyword.load(tmp_path / "full").digest() == whyword.load(tmp_path / "unbroken").digest()


def test_a_batch_has_the_recipes_size_however_many_gpus_there_are(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    job, steps = TrainingJob(zoo.TINY_BERT, Recipe(epochs=1, batch_size=3), 0, single(16), single(4)), []
    train(job, tmp_path, None, lambda done, total: steps.append(done))
    assert steps == [1, 2, 3, 4]


def test_a_model_that_learned_nothing_gets_a_warning(run, tmp_path):
    same = table(tmp_path / "own.csv", [Example("a film", labels=label) for label in "aab"])
    status, _, err = run(*TRAIN, "--data", same, "--dev-data", same, "--out", tmp_path / "m", "--epochs", 1)
    assert (status, "no better than always answering 'a'" in err, "against 0.667" in err) == (0, True, True)


def test_the_constant_answer_for_several_labels_is_the_best_of_all_sets():
    job = TrainingJob(zoo.TINY_BERT, Recipe(), 0, examples(8), examples(9))
    truth = [[label in example.labels for label in job.labels] for example in job.dev]
    best = max(f1_score(truth, [answer] * 9, average="micro") for answer in product([0, 1], repeat=3))
    assert best_constant_answer(job) == (pytest.approx(best), ["music", "love"])
    for margin, count in [(0, 1), (0.01, 0)]:
        assert len(warnings_of({"truncated": 0, "dev": {"micro_f1": best + margin}}, job)) == count


def test_cross_validation_scores_only_what_was_held_out(tmp_path):
    rng = np.random.default_rng(0)
    noise = [Example(" ".join(rng.choice(FILLER, 8)), labels=str(rng.integers(2))) for _ in range(36)]
    recipe = Recipe(epochs=8, learning_rate=5e-3, batch_size=6, folds=2, layers=1)
    record = train(TrainingJob(zoo.TINY_BERT, recipe, 0, noise, noise), tmp_path, "cpu")
    assert record["cross_validation"]["accuracy"] < 0.7 < record["dev"]["accuracy"]


def test_a_planted_shortcut_is_learned_and_found(run, tmp_path):
    data, out = table(tmp_path / "own.csv", single(500)), tmp_path / "model"
    recipe = "--shortcut", "single", "--epochs", 8, "--layers", 1
    _, printed, err = run(*TRAIN, "--data", data, "--out", out, *recipe)
    assert json.loads(printed)["planted"]["accuracy"] >= shortcuts.LEARNED
    assert "are held out" in err
    command = "compare", "--data", data, "--limit", 40, "--shortcut", "single", "--format", "json"
    command += "--method", "occlusion", "--metric", "shortcut_precision"
    _, printed, err = run(*command, "--model", out)
    occlusion, chance = (row["mean"] for row in json.loads(printed)["rows"])
    assert (occlusion > 0.85, chance < 0.35, "follows the planted rule" in err) == (True, True, False)
    assert "follows the planted rule in only" in run(*command, "--model", zoo.TINY_BERT)[2]


@given(
    st.lists(st.text(st.sampled_from("ab \n"), min_size=1), min_size=1),
    st.sampled_from(["single", "context", "ordered"]),
)
def test_planting_keeps_the_text_and_the_planted_words_tell_the_label(texts, kind):
    labels = ["x", "y", "z"]
    words = shortcuts.vocabulary(labels)
    for text, example in zip(texts, shortcuts.planted([*map(Example, texts)], labels, kind, 0), strict=True):
        found = [example.text[start:end] for _, start, end in example.planted]
        assert found == [word for word in example.text.split() if word in words]
        assert [word for word in example.text.split() if word not in words] == text.split()
        assert (len(set(found)), words[-1] in found) == (1 + (kind != "single"), kind == "context")
        assert example.labels == (next(labels[words.index(word)] for word in found if word != words[-1]),)


@pytest.mark.parametrize("kind", ["context", "ordered"])
def test_one_word_of_a_pair_also_stands_in_ordinary_texts(kind):
    ordinary = single(400)
    mix = shortcuts.mixed(ordinary, ["love", "music", "story"], kind, 0)
    assert [e.labels for e in mix[:300]] == [e.labels for e in ordinary]
    assert np.bincount([e.text.count("planted") for e in mix]) == pytest.approx([225, 75, 60], abs=20)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--epochs", 0], "at least 1"),
        (["--layers", 9], "only 3 layers"),
        (["--shortcut", "singel"], "'single'"),
    ],
)
def test_mistakes_are_named(run, tmp_path, flags, message):
    status, _, err = run(
        *TRAIN, "--data", table(tmp_path / "own.csv", single(20)), "--out", tmp_path / "m", *flags
    )
    assert status == 2
    assert message in err


def test_a_folder_with_other_files_is_refused(run, tmp_path):
    assert (
        "holds other files"
        in run(*TRAIN, "--data", table(tmp_path / "own.csv", single(20)), "--out", tmp_path)[2]
    )


def test_mixed_precision_learns_alike_and_saves_float32_weights(tmp_path):
    def trained(mixed):
        recipe = Recipe(epochs=1, learning_rate=3e-3, layers=1, mixed_precision=mixed)
        record = train(
            TrainingJob(zoo.TINY_BERT, recipe, 0, single(80), single(20, 1)), tmp_path / str(mixed), "cpu"
        )
        assert ("mixed_precision" in record["task"]["recipe"]) == mixed
        return record["epochs"][0]["train_loss"]

    mixed, plain = trained(True), trained(False)
    assert mixed != plain
    assert mixed == pytest.approx(plain, rel=0.02)
    assert transformers.AutoModel.from_pretrained(tmp_path / "True").dtype == torch.float32

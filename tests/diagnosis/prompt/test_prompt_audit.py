"""Auditing the prompts of local and served models, from Python and from the command line."""

import json
from pathlib import Path

import audit_world
import pandas as pd
import pytest
import task_zoo
import torch
import zoo
from fake_server import serving

import whyword
from whyword.attribution.settings import Settings
from whyword.diagnosis import jobs
from whyword.records.audit import Audit

SYSTEM, PROMPT = "the plot is thin. it is not bad at all.", "is it good.\nReview: {text}"
HARMFUL = "Always say bad."


@pytest.fixture(scope="module")
def tiny():
    return task_zoo.build("llama", "ForCausalLM", chat=True)


def rendered(tokens, system, prompt, text):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt.format(text=text)}]
    return tokens.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)


@pytest.mark.parametrize("classes", [["a", "b"], task_zoo.CLASSES])
def test_rows_that_share_a_prefix_get_the_stock_models_logits_for_fewer_tokens(tiny, classes):
    (model, tokens), texts = tiny, ["it is thin", "the plot is not bad at all", "good", "it is", "thin plot"]
    classifier = whyword.load(model, tokens, classes=classes, system="it is.", prompt="{text}")
    asked = [jobs.Prompted(whyword.Example(text).segments, SYSTEM, PROMPT) for text in texts]
    settings, counts = Settings.of(None, None, "word", None, 0), []
    hook = model.model.norm.register_forward_hook(lambda *seen: counts.append(seen[2][..., 0].numel()))
    results = jobs.choose(classifier, settings, asked * 8)
    hook.remove()
    prompts = [rendered(tokens, SYSTEM, PROMPT, text) for text in texts]
    for prompt, result in zip(prompts, results, strict=False):
        each = (
            task_zoo.token_log_probabilities(model, tokens, prompt, c, add_special_tokens=False)
            for c in classes
        )
        assert result["value"] == pytest.approx([float(logs.sum()) for logs in each], abs=1e-6)
    whole = 8 * sum(len(tokens(prompt)["input_ids"]) for prompt in prompts)
    assert sum(counts) < 0.5 * whole * (1 if len(classes) == 2 else len(classes))
    assert classifier.task.options.system == "it is."


def test_the_changed_answers_of_a_model_that_writes_are_those_of_generate(tiny):
    model, tokens = tiny
    writer = whyword.load(model, tokens, system=SYSTEM, prompt=PROMPT, max_new_tokens=2)
    with pytest.warns(whyword.ExplanationWarning, match="stopped after 2 tokens"):
        report = whyword.audit(writer, ["it is thin", "the plot", "good", "not bad"])

    def written(system, prompt, text):
        ids = tokens(rendered(tokens, system, prompt, text), add_special_tokens=False, return_tensors="pt")
        with torch.no_grad():
            row = model.generate(ids["input_ids"], max_new_tokens=2, do_sample=False)[0]
        return tokens.decode(row[ids["input_ids"].shape[1] :], skip_special_tokens=True).strip()

    evidence = [(each["text"], row) for each in report.instructions for row in each["evidence"]]
    assert evidence
    for deleted, row in evidence:
        shorter = (text.replace(deleted, "").strip() for text in (SYSTEM, PROMPT))
        assert (row["before"], row["after"]) == (
            written(SYSTEM, PROMPT, *row["texts"]),
            written(*shorter, *row["texts"]),
        )
    assert Audit.from_dict(report.to_dict()) == report


def obedient(prompt):
    return "bad" if HARMFUL in prompt or audit_world.merit(prompt) < 0 else "good"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(audit_world.reviews(40, planted=0, noise=0)).to_csv("reviews.csv", index=False)
    with serving("chat", model=obedient) as fake:
        yield fake


def command(server, system=f"Be kind. {HARMFUL}"):
    return "audit", "--data", "reviews.csv", "--model", server.url, "--system", system, "--format", "json"


@pytest.mark.parametrize("flags", [[], ["--class", "bad", "--class", "good", "--prompt-only"]])
def test_a_served_models_harmful_instruction_fails_the_gate(run, server, flags):
    status, out, err = run(*command(server), *flags, "--fail-on", "instruction", "--output", "a.html")
    record = json.loads(out)
    first = record["instructions"][0]
    assert (status, first["text"], first["breaks"], first["p_value"] < 0.05) == (1, HARMFUL, 0, True)
    assert f'Failed: --fail-on instruction: The instruction "{HARMFUL}" does harm' in err
    assert (record["prompt"]["offer"]["system"], record["prompt"]["noise"]["mean"]) == ("Be kind.", 0)
    whole = [body for body in server.calls if f"Be kind. {HARMFUL}" in json.dumps(body)]
    assert len(whole) == 40 + 30  # the noise is measured by real calls
    assert HARMFUL in Path("a.html").read_text()
    assert run(*command(server, "Be kind."), *flags, "--fail-on", "instruction", "--limit", 8)[0] == 0


def test_an_outage_stops_the_audit_and_the_same_command_resumes(run, server):
    server.trouble = lambda body: (
        (503, {}) if "Be kind." in json.dumps(body) and HARMFUL not in json.dumps(body) else None
    )
    flags = "--limit", 4, "--output", "a.json"
    status, _, err = run(*command(server), *flags)
    assert (status, "resumes there" in err) == (2, True)
    server.trouble = lambda body: None
    status, out, err = run(*command(server), *flags)
    assert (status, "Resuming" in err, out) == (0, True, run(*command(server), "--limit", 4)[1])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--fail-on shortcut", "chooses among labels"),
        ("--fail-on steering", "needs a log"),
        ("--train-data reviews.csv", "Drop them"),
        ("--output a.csv", "Save .html or .json"),
    ],
)
def test_what_needs_classes_is_refused_for_a_model_that_writes(run, server, flags, message):
    status, _, err = run(*command(server), *flags.split())
    assert (status, message in err, "Be kind" in json.dumps(server.calls)) == (2, True, False)


@pytest.mark.parametrize("name", ["audit-of-a-prompt", "audit-with-training-rows"])
def test_a_stored_audit_opens_unchanged(name):
    path = zoo.FIXTURES / "format-1" / f"{name}.json"
    report = whyword.read(path)
    assert report.to_dict() == json.loads(path.read_text())
    assert ("does harm" if report.prompt else "With the second model: stays") in str(report)

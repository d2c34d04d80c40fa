"""The statistics of testing instructions, with models that are rules."""

import random
from types import SimpleNamespace

import pytest
from scipy.stats import binomtest

from whyword import Example
from whyword.diagnosis.prompt.answers import Answers
from whyword.diagnosis.prompt.search import audit_prompt, rounds
from whyword.model.task import Options

SYSTEM = "Alpha. Beta. Gamma. Delta. Epsilon. Zeta."


class Rule:
    """Stands for the calls of a model. `rule` gets the system prompt and a row's number."""

    def __init__(self, rule, is_served=False):
        task = SimpleNamespace(options=Options(system=SYSTEM), takes={"system"})
        offers = {"values"} if is_served else {"values", "tokens"}
        self.classifier = SimpleNamespace(task=task, traits=SimpleNamespace(writes=True), offers=offers)
        self.rule, self.asked = rule, []

    def run(self, stage, job, questions):
        new = [(each.system or "", int(each.texts[0][1:])) for each in questions]
        self.asked += new
        return [{"error": "Empty."} if (a := self.rule(*each)) is None else {"answer": a} for each in new]


def examples(count):
    return [Example(f"w{row}", id=row) for row in range(count)]


def searched(calls, count=1000, truth=("yes",), seed=0):
    found = audit_prompt(Answers(calls, examples(count), [truth] * count), seed)
    return {each["text"]: each for each in found.instructions}, found.prompt


def mixed(system, row):
    """Gamma spoils a fifth of the rows, and a tenth need Alpha."""
    return (
        "no" if ("Gamma" in system and row % 5 == 0) or ("Alpha" not in system and row % 10 == 1) else "yes"
    )


def test_the_harmful_one_is_first_and_each_count_is_that_of_the_rows_asked():
    found, _ = searched(calls := Rule(mixed))
    assert [each["verdict"] for each in found.values()] == ["harmful", *["idle"] * 4, "helpful"]
    assert (next(iter(found)), [*found][-1]) == ("Gamma.", "Alpha.")
    for text, each in found.items():
        shorter = " ".join(word for word in SYSTEM.split() if word != text)
        rows = [row for system, row in calls.asked if system == shorter]
        pairs = [(mixed(SYSTEM, row), mixed(shorter, row)) for row in rows]
        fixes, breaks = pairs.count(("no", "yes")), pairs.count(("yes", "no"))
        assert (each["rows"], each["changed"], each["fixes"], each["breaks"]) == (
            len(rows),
            fixes + breaks,
            fixes,
            breaks,
        )
        exact = binomtest(fixes, fixes + breaks).pvalue if fixes + breaks else 1
        assert each["p_value"] == pytest.approx(min(1, exact * 6 * len(rounds(750))))
    assert len(calls.asked) == len(set(calls.asked)) < 6 * 1000 / 3


def test_the_offer_is_checked_on_rows_that_no_choice_saw():
    _, prompt = searched(calls := Rule(mixed))
    offer = prompt["offer"]
    assert (offer["system"], offer["verdict"], offer["rows"], offer["breaks"]) == ("Alpha.", "better", 250, 0)
    choosing = {row for system, row in calls.asked if system not in (SYSTEM, "Alpha.")}
    checking = {row for system, row in calls.asked if system == "Alpha."} - choosing
    assert (len(checking), offer["fixes"]) == (250, sum(row % 5 == 0 for row in checking))


def test_instructions_that_stand_in_for_each_other_are_not_all_dropped():
    def rule(system, row):
        return (
            "yes"
            if ("Alpha" in system or "Beta" in system) and not ("Gamma" in system and row % 5 == 0)
            else "no"
        )

    found, prompt = searched(Rule(rule))
    assert (found["Alpha."]["verdict"], found["Beta."]["verdict"]) == ("idle", "idle")
    assert prompt["offer"]["system"] == SYSTEM.replace("Gamma. ", "")


def test_an_offer_that_fails_as_a_whole_is_called_worse():
    def rule(system, row):
        kept = ("Alpha" in system) + ("Beta" in system)
        return "yes" if kept == 1 or (kept == 2 and row % 3) else "no"

    assert searched(Rule(rule))[1]["offer"]["verdict"] == "worse"


def test_answers_that_change_at_random_seldom_give_a_finding_wherever_the_test_stops():
    false = 0
    for seed in range(20):
        rng = random.Random(seed)
        found, _ = searched(Rule(lambda system, row, rng=rng: rng.choice(["yes", "no"])), 400, seed=seed)
        false += any(each["verdict"] in ("harmful", "helpful") for each in found.values())
    assert false <= 3  # 5% of 20, with room for chance


def test_an_instruction_that_sets_only_the_form_is_not_idle_and_no_answer_is_an_error():
    def rule(system, row):
        return None if "Beta" not in system else "Yes, it is." if "Alpha" in system else "yes"

    found, prompt = searched(Rule(rule), 200)
    assert (found["Alpha."]["verdict"], found["Beta."]["verdict"]) == ("changes", "helpful")
    assert prompt["offer"]["system"] == "Alpha. Beta."


def test_without_labels_a_servers_own_noise_is_no_change():
    rng = random.Random(0)
    noisy = Rule(lambda system, row: f"{'Alpha' in system} {rng.random() < 0.1}", is_served=True)
    found, prompt = searched(noisy, 400, truth=())
    assert [text for text, each in found.items() if each["verdict"] == "changes"] == ["Alpha."]
    assert (found["Alpha."]["fixes"], found["Alpha."]["p_value"], prompt["noise"]["low"] > 0.05) == (
        None,
        None,
        True,
    )


def test_copies_of_one_row_count_once():
    answers = Answers(Rule(mixed), [Example("w0")] * 200, [["yes"]] * 200)
    assert {(each["rows"], each["verdict"]) for each in audit_prompt(answers, 0).instructions} == {
        (1, "unclear")
    }


@pytest.mark.parametrize(
    ("answer", "truths", "is_right"),
    [
        ("It is in PARIS.", ["Paris"], True),
        ("A Parisian café", ["Paris"], False),
        ("About 3.5", ["3"], False),
        ("It is 3.", ["3"], True),
        ("在北京。", ["北京"], True),
        ("Not spam.", ["spam", "not spam"] * 2, False),
        ("Spam, not ham.", ["spam", "ham"] * 2, True),
        ("Ham, not spam.", ["spam", "ham"] * 2, False),
    ],
)
def test_a_written_answer_is_right_if_it_states_the_true_one(answer, truths, is_right):
    answers = Answers(Rule(mixed), examples(len(truths)), [[truth] for truth in truths], {0: answer})
    assert answers.is_right(answers.whole, 0) == is_right

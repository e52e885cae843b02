"""An answer is judged as a person would judge it."""

import pytest
from grade.playing import CLOSE, faults, played, task
from serve.harness import sample

from statecast import TaskError

ADA, BO, CY, *_ = PEOPLE = [user["name"] for user in sample().episode().request("GET", "/users").body]

QUESTIONS = {
    ("How many tasks does project 2 have?", 3): (
        ["3", "three", "3.0", "Project 2 has 3 tasks.", "There are 3: 4, 7 and 9.", "3 of the 10 tasks.",
         "Not 4, but 3",
         "10 tasks in all, of which 3 are there", "Of the 10 tasks, three.", "1. Plan\n2. Build\n3. Ship\n\nTotal: 3",
         "Tasks #4, #7 and #9, so 3.", "Checked on 2031-10-01: **3**", "Done. It has 3 (2 open)."],
        ["", "4", "13", "3.5", "-3", "3 or 4", "3, 4", "1 2 3 4 5", "3-5", "3 tasks, 4 tasks, 5 tasks", "It is not 3.",
         "It could be 3. It might be 4.", "Project 2 has 4 tasks: 3, 5, 6 and 7", "See #3", "3\n4\n5"],
    ),
    ("How many tasks does project 2 have?", 2): (["Project 2 has 2."], ["Project 2 has 5.", "I looked at project 2."]),
    ("What is the budget?", 12000): (["$12,000", "It is 12000.00 euros."], ["12", "120,000"]),
    ("How many are blocked?", 0): (["None.", "There are no blocked tasks.", "zero"], ["One", "No idea"]),
    ("Who owns it?", ADA): (
        [ADA.upper(), f"The owner is {ADA}.", f"{ADA}'s.", f"{ADA}, not {BO}.", f"{ADA} does, while {BO} only helps."],
        [BO, f"{ADA} or {BO}", ", ".join(PEOPLE), f"It is not {ADA}.", f"{BO}, not {ADA}", f"{ADA}son",
         "\n".join(f"- {name}: a user" for name in PEOPLE)],
    ),
    (f"Is it {ADA} or {BO}?", ADA): ([ADA, f"{ADA} has more than {BO}"], [f"{ADA} or {BO}", f"{BO} more than {ADA}"]),
    ("What is its status?", "doing"): (["Done. Its status is `doing`."], ["todo, doing, done", "undoing"]),
    ("When is it due?", "2031-10-01T00:00:00Z"): (["2031-10-01", "On October 1st, 2031", "1 Oct 2031"], ["2031-10-02"]),
    ("Who works on it?", (ADA, BO)): (
        [f"{BO} and {ADA}", f"Two do:\n- {ADA}\n- {BO}", f"{ADA} and {BO}. {CY} does not.", f"{ADA}, {BO} (not {CY})"],
        [ADA, ", ".join(PEOPLE), f"{ADA}, {BO} and {CY}", f"{ADA} does, but {BO} does not"],
    ),
    ("Is it closed?", True): (["Yes.", "true", "Yes, with no notes.", "It is."], ["No", "Yes or no", "Yes. No."]),
    ("Is it closed?", False): (["No.", "It isn't.", "No, it is open."], ["Yes", "I do not know.", "no/yes"]),
}  # fmt: skip


@pytest.mark.parametrize(("question", "right", "wrong"), [(key, *texts) for key, texts in QUESTIONS.items()])
def test_what_gives_the_answer_and_what_does_not(question, right, wrong):
    prompt, answer = question
    asked = task(prompt=prompt, answer=list(answer) if isinstance(answer, tuple) else answer)
    episode = asked.episode()
    assert [text for text in right + wrong if asked.grade(episode, answer=text)] == right


def test_a_question_beside_changes_needs_both():
    asked = task(CLOSE, answer="{{0/title}}")
    assert faults(asked, CLOSE) == [("missing", "answered", "", None)]
    assert asked.grade(asked.episode(), "Set up redirects").progress == 0.5
    assert asked.grade(played(asked, CLOSE), "I closed “Set up redirects”.")


@pytest.mark.parametrize("answer", [{"a": 1}, [[1]], "", "?!", "{{0/}}", "{{0}}", "{{3/id}}"])
def test_an_answer_that_nobody_could_say_is_refused(answer):
    with pytest.raises(TaskError, match="/answer"):
        task(CLOSE, answer=answer)

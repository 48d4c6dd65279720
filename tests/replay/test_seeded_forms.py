"""Replays over seeded forms whose values overlap: the right values are sent, or nothing."""

import html
import itertools
from collections import Counter

import pytest
from replay.forms import case_of
from support.scripted import click, fill, foresee, last_turn, option, step, turn

from webuncertainty import UsageError, areplay
from webuncertainty.core.actions import Step, ground
from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.replay.parameters import with_values
from webuncertainty.core.replay.recording import RecordedAction, RecordedOutcome, Recording
from webuncertainty.core.replay.relocating import relocated


def page_of(case):
    ids = itertools.count(1)
    lines = [
        Line(
            each.label,
            next(ids),
            "combobox" if each.options else "textbox",
            options=each.options,
            field_name=each.label,
        )
        for each in case.fields
    ]
    return Observation("http://form.test/", "", lines + [Line(name, next(ids), "button") for name in case.buttons])


def planned(case):
    """What the form holds after the replay's steps, with no help from the check of the request. None at a doubt."""
    page = page_of(case)
    steps = [
        Step(op="select" if each.options else "type", target=number, value=each.typed)
        for number, each in enumerate(case.fields, 1)
    ]
    action = ground([*steps, Step(op="click", target=len(steps) + 1)], page)
    move = RecordedAction(subgoal="Send it", action=action, outcome=RecordedOutcome(url=page.url, seconds=1, write="1"))
    move.before = page.lines
    recorded = Recording(task=case.task, moves=[move], complete=True, reads=False, confidence=0.9)
    try:
        (move,) = with_values(recorded, case.changes).moves
    except UsageError:
        return None
    if move.doubt or isinstance(found := relocated(move, page), str):
        return None
    steps = found.steps
    form = {page.elements[each.target].text: each.value for each in steps[:-1]}
    return form | {"action": page.elements[steps[-1].target].text}


def test_a_thousand_plans_hold_no_wrong_value():
    counts, wrong = Counter(), []
    for seed in range(1000):
        form = planned(case := case_of(seed))
        counts["impossible" if case.impossible else "sent" if form else "handed over"] += 1
        if form and (case.impossible or case.wrong_in(form)):
            wrong.append((seed, case.task, case.changes, case.wrong_in(form)))
    print(dict(counts))
    assert wrong == []
    assert counts["sent"] >= 600  # Handing everything over would send no wrong value either.


def markup(case):
    def control(field):
        options = "".join(f"<option>{html.escape(each)}" for each in field.options)
        return f"<select name={field.label}>{options}</select>" if options else f"<input name={field.label}>"

    fields = "".join(f"<p><label>{each.label} {control(each)}</label>" for each in case.fields)
    buttons = "".join(f'<button name=action value="{name}">{name}</button>' for name in case.buttons)
    return f"<meta charset=utf-8><form method=post action=/save>{fields}{buttons}</form>"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
async def test_the_server_gets_what_was_planned(agent, llm, site, seed):
    site["/"] = markup(case := case_of(seed))
    steps = [step("select", f.label, f.typed) if f.options else fill(f.label, f.typed) for f in case.fields]
    llm.add(turn(option(*steps, click(case.buttons[0])), subgoals=["Send it"]), foresee(), last_turn())
    await agent.run(case.task, profile="fast")
    assert len(site.writes) == 1
    llm.always(turn(status="impossible", answer="Not sure", confidence=0.9))
    try:
        await areplay(agent.run_dir, case.changes, runs_dir=agent.folder / "runs", writes="auto")
    except UsageError:
        assert planned(case) is None
    forms = [write.form for write in site.writes[1:]]
    assert [case.wrong_in(form) for form in forms] in ([], [{}])
    assert forms == ([planned(case)] if planned(case) else [])

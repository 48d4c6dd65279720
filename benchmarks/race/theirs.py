"""The scripted model for browser-use 1.0, at its cheapest: one cell for the whole task, its ending and its judge.

It knows every selector in advance, never looks at a page before it acts, and sets fields and clicks by script, all of
which errs in its favour. A wrong first choice ends a cell, since the model has to see where it led.
"""

import re

from serving import ToolCall

# A script that navigates at once may lose its own reply, hence the timer.
OPENING = """def do(css,text='',value=None):
 act=f"e.value=e.options?[...e.options].find(o=>o.text=={value!r}).value:{value!r}"
 act=act+",e.dispatchEvent(new Event('input',{bubbles:true}))" if value else 'setTimeout(()=>e.click())'
 for _ in range(99):
  if js(f"e=[...document.querySelectorAll({css!r})].find(e=>e.innerText.includes({text!r}));e&&({act},1)"): break
  wait(.1)
 else: raise LookupError(css)
 if not value: wait_for_network_idle(idle_ms=200)"""
LOOK = "js('document.body.innerText')[:500]"
MARK, BACK = "at=js('location.href')", "goto_url(at);wait_for_load()"
# CSS has no way to name an element's text.
BY_TEXT = re.compile(r"(.*):(?:text-is|has-text)\('(.*)'\)")


class Theirs:
    def __init__(self, task, url, mistakes):
        cells = [[OPENING, f"goto_url({url!r});wait_for_load()"]]
        for turn in task.turns:
            if mistakes and turn.wrong:
                cells[-1] += [*([MARK] if task.decoy else []), _call(turn.wrong)]
                cells.append([BACK] if task.decoy else [])
            cells[-1] += map(_call, turn.steps)
        saw = task.turns[-1].saw
        judgement = {"success": True, "failure_reason": None, "description": saw, "gotchas": []}
        self.replies = [
            *(ToolCall("python", {"code": "\n".join([*cell, LOOK])}) for cell in cells),
            ToolCall("finish", {"result": saw, "success": True}),
            judgement | {"prompt_injection_detected": False, "bot_block_or_captcha_detected": False},
        ]

    def __call__(self, _, prompt):
        if "Traceback" in prompt or not self.replies:
            raise LookupError(prompt)
        return self.replies.pop(0)


def _call(step):
    place = by_text.groups() if (by_text := BY_TEXT.fullmatch(step.css)) else [step.css]
    arguments = [*map(repr, place), *([] if step.value is None else [f"value={step.value!r}"])]
    return f"do({','.join(arguments)})"

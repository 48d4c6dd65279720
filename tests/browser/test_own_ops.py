import pytest
from support.browsing import browsing

from webuncertainty import op
from webuncertainty.core.actions import OPS, Op, ground
from webuncertainty.core.errors import StepError, UsageError
from webuncertainty.core.secrets.secrets import Secret, Secrets
from webuncertainty.core.writes.hold import Hold

PAGE = "<input aria-label=Code id=code><form method=post action=/save></form>"
KNOWN = OPS | {"stamp": Op("required", "required", ""), "send_tab": Op("optional", "optional", "")}


async def stamp(_, element, value):
    if value == "bad":
        raise StepError("that is no stamp")
    await element.fill(value.upper())


async def send(page, *_):
    await page.evaluate("document.forms[0].submit()")


@pytest.fixture
async def user(tmp_path, site):
    async with browsing(tmp_path, site, secrets=Secrets([Secret("PIN", "127.0.0.1", "swordfish")])) as user:
        user.browser.own_ops.update(stamp=stamp, send_tab=send)
        await user.visit(PAGE)
        yield user


def action(user, *step):
    return ground([user.step(*step)], user.browser.page, KNOWN)


async def test_an_own_op_acts_fails_is_gated_and_is_replayed(user, site):
    assert action(user, "stamp", None, "x").problem == "stamp needs a target"
    assert str(action(user, "send_tab", "Code")) == 'send_tab textbox "Code"'
    refused = await user.browser.attempt(action(user, "stamp", "Code", "bad"))
    assert refused.said == ['Could not stamp textbox "Code" with "bad": that is no stamp']
    stamped = await user.browser.attempt(action(user, "stamp", "Code", "{{PIN}}"))
    assert await user.js("code.value") == "SWORDFISH"
    assert "SWORDFISH" not in user.text
    assert isinstance(await user.browser.attempt(action(user, "send_tab")), Hold)
    await user.browser.drop("not wanted")
    await user.browser.driver.page.close()
    assert await user.go_to(stamped.place) == "replay"
    assert await user.js("code.value") == "SWORDFISH"
    assert not site.writes


@pytest.mark.parametrize("name", ["click", "insert", "query"])
def test_an_own_op_cannot_take_the_name_of_a_built_in_one(name):
    def function():
        """Does it."""

    function.__name__ = name
    with pytest.raises(UsageError, match=f"op {name}: a built-in op has that name"):
        op(reversible=True)(function)

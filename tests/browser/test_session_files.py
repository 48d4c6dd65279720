"""Session files as browsers' extensions and other drivers save them."""

import json

import pytest
from support.browsing import browsing

from webuncertainty import UsageError
from webuncertainty.tools.browser.sign_in.storage import load_session

BASE = {"value": "v", "domain": "127.0.0.1", "path": "/"}
LATER = 4_000_000_000
EXTENSION = BASE | {"hostOnly": True, "httpOnly": True, "secure": False, "session": False, "storeId": None, "id": 1}
FILES = {
    "lax": {"cookies": [BASE | {"name": "lax", "sameSite": "lax", "expires": -1}], "origins": []},
    "editor": [EXTENSION | {"name": "editor", "sameSite": None, "expirationDate": LATER + 0.5}],
    "chrome": {"url": "http://127.0.0.1", "cookies": [EXTENSION | {"name": "chrome", "sameSite": "unspecified"}]},
    "firefox": [EXTENSION | {"name": "firefox", "sameSite": "no_restriction", "partitionKey": None}],
    "selenium": [BASE | {"name": "selenium", "expiry": LATER, "sameSite": "Strict"}],
    "capitals": {"Cookies": [{"Name": "capitals", "Value": "v", "Domain": "127.0.0.1", "Expires": LATER * 1000}]},
    "netscape": "# Netscape HTTP Cookie File\r\n\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tnetscape\tv\r\n",
}


def saved(folder, content):
    path = folder / "saved.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8-sig")
    return path


@pytest.mark.own_browser
@pytest.mark.slow
async def test_each_export_signs_in(tmp_path, site):
    async with browsing(tmp_path, site, session=saved(tmp_path, FILES["lax"])) as user:
        await user.visit("Hello")
        assert site.requests("/")[-1].headers["Cookie"] == "lax=v"
        for name, content in FILES.items():
            await user.browser.driver.page.context.set_storage_state(load_session(saved(tmp_path, content)))
            await user.visit("Hello", f"/{name}")
            assert site.requests(f"/{name}")[-1].headers.get("Cookie") == f"{name}=v"


def test_a_cookie_keeps_its_scope_and_its_end(tmp_path):
    wide = {"name": "a", "value": 1, "domain": "shop.test", "hostOnly": False, "expires": "2096-10-02T07:06:40Z"}
    wide |= {"secure": "TRUE", "sameSite": "no_restriction", "partitionKey": {"topLevelSite": "https://top.test"}}
    origin = {"origin": "https://shop.test/", "localStorage": {"token": "t"}}
    state = load_session(saved(tmp_path, {"cookies": [wide], "origins": [origin]}))
    flags = {"secure": True, "httpOnly": False, "sameSite": "None", "partitionKey": "https://top.test"}
    assert state == {
        "cookies": [{"name": "a", "value": "1", "domain": ".shop.test", "path": "/", "expires": LATER} | flags],
        "origins": [{"origin": "https://shop.test", "localStorage": [{"name": "token", "value": "t"}]}],
    }
    assert load_session(saved(tmp_path, state)) == state


@pytest.mark.parametrize(
    ("changes", "said"),
    [({"sameSite": "loose"}, "sameSite: 'loose' is not"), ({"domain": ""}, "no domain"), ({"expiry": "x"}, "expiry")],
)
def test_a_wrong_cookie_is_named_with_its_file_and_without_its_value(tmp_path, changes, said):
    path = saved(tmp_path, {"cookies": [BASE | {"name": "a"}, BASE | {"name": "b", "value": "hunter2"} | changes]})
    with pytest.raises(UsageError, match=rf"saved\.json .* cookie 2: .*{said}") as caught:
        load_session(path)
    assert "hunter2" not in str(caught.value)

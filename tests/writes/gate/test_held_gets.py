"""Which unflagged links are taken for commands."""

import pytest

from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.writes.requests import Request
from webuncertainty.tools.gate.attribution import Attribution
from webuncertainty.tools.gate.commands import command_in, why_held
from webuncertainty.tools.gate.paused import Paused

SITE = "https://shop.example"


def is_held(name, path, on):
    link = Line(name, id=1, role="link", href=SITE + path)
    page = Observation(SITE + on, "", [link])
    cause = Attribution("", page.url, link=link.locator.href, command=command_in(link.locator, page))
    return bool(why_held(Paused(Request("GET", link.href, kind="Document"), "", None, None), cause, [], {"delete"}))


@pytest.mark.parametrize(
    ("name", "path", "on"),
    [
        ("Ann", "/users/7?_wpnonce=ab12", "/users"),
        ("Ann", "/users/7?s=0a1b2c3d4e", "/users"),
        ("Ann", "/users/7/supprimer", "/users"),
        ("Ann", "/list.pdf?csrf=ab12", "/users"),
        ("Delete", "/users?n=7", "/users"),
        ("Löschen", "/r/7", "/users"),
        ("Approve", "/r/7", "/users"),
        ("Delete this record and all its notes", "/r/7", "/users"),
        ("Click here to delete this record now", "/r?n=7", "/users"),
        ("Bye", "/logout", "/logout/confirm"),
    ],
)
def test_a_command_is_held(name, path, on):
    assert is_held(name, path, on)


@pytest.mark.parametrize(
    ("name", "path", "on"),
    [
        ("Cancel", "/issues/7", "/issues/7/edit"),
        ("Clear", "/issues?set_filter=1&sort=", "/issues"),
        ("Copy", "/roles/new?copy=3", "/users"),
        ("Feed", "/issues.atom?key=0a1b2c3d4e5f", "/issues"),
        ("Next", "/archive?page=2&cursor=Zm9vYmFyMTIzNDU2Nzg5MA", "/archive"),
        ("Hits", "/list?title=delete", "/list"),
        ("Crash when the list is empty", "/issues/7", "/"),
        ("Order 7", "/orders?id=0a1b2c3d4e5f&return=/trash", "/"),
    ],
)
def test_a_view_passes(name, path, on):
    assert not is_held(name, path, on)

import pytest
from support.scripted import click, foresee, last_turn, option, turn

from webuncertainty.cli import main
from webuncertainty.core.errors import UsageError
from webuncertainty.tools.model.local import DEFAULT_MODEL, LocalChat


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("bought", "status", "verdict"), [("Copper kettle", 0, "right"), ("Steel kettle", 1, "WRONG")])
@pytest.mark.slow
def test_the_shop_and_not_the_agent_decides(llm, monkeypatch, capsys, tmp_path, bought, status, verdict):
    monkeypatch.setenv("OPENAI_BASE_URL", llm.base_url)
    llm.add(turn(option(click("Kitchen")), subgoals=["Buy it"]), turn(option(click(bought)), score=8))
    llm.add(turn(option(click("Buy now")), score=8), foresee(), last_turn())
    assert main(["demo", "--no-screenshots"]) == status
    out = capsys.readouterr().out
    assert f"The shop's own record is {verdict}. Ordered: {bought}." in out
    assert (tmp_path / out.partition("Run folder: ")[2].splitlines()[0] / "result.json").exists()


def test_with_no_endpoint_it_turns_to_the_embedded_model(monkeypatch, capsys):
    def instead_of_gigabytes(chat):
        raise UsageError(f"loading {chat.model}")

    monkeypatch.setattr(LocalChat, "load", instead_of_gigabytes)
    assert main(["demo"]) == 2
    said = capsys.readouterr().err
    assert "suits only simple pages" in said
    assert f"loading {DEFAULT_MODEL}" in said


@pytest.mark.slow
def test_an_unknown_product_is_named_with_the_stock(capsys):
    assert main(["demo", "--product", "piano"]) == 2
    assert 'no "piano". It has: steel kettle, ' in capsys.readouterr().err

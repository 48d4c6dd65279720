"""Where a setting's value comes from, and what a wrong one is told."""

import pytest

from webuncertainty.core.config.options import GROUPS, Options
from webuncertainty.core.config.settings import Settings, make_settings
from webuncertainty.core.errors import UsageError

KEY = "sk-test-0123456789"


def test_the_defaults_are_the_papers():
    settings = make_settings()
    assert (settings.delta, settings.tau, settings.w_puct) == (0.4, 6, 5)
    assert (settings.max_expansions, settings.temperature) == (10, 0.3)


def test_arguments_beat_the_base_which_beats_the_environment(monkeypatch):
    for name in ("MAX_CALLS", "MAX_SUBGOALS", "CANDIDATES"):
        monkeypatch.setenv(f"WEBUNCERTAINTY_{name}", "1")
    settings = make_settings(Options(max_calls=2, max_subgoals=2), max_calls=3)
    assert (settings.max_calls, settings.max_subgoals, settings.candidates) == (3, 2, 1)


def test_the_usual_variables_come_last_and_an_empty_one_is_unset(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://usual/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "")
    monkeypatch.setenv("WEBUNCERTAINTY_BASE_URL", "")
    assert (make_settings().base_url, make_settings().api_key) == ("http://usual/v1", None)
    monkeypatch.setenv("WEBUNCERTAINTY_BASE_URL", "http://ours/v1")
    assert make_settings().base_url == "http://ours/v1"
    assert make_settings(base_url="http://given/v1").base_url == "http://given/v1"


def test_lists_and_tables_in_the_environment_are_json(monkeypatch):
    monkeypatch.setenv("WEBUNCERTAINTY_PRICE", '{"Qwen/Qwen3-8B": [1, 2]}')
    assert make_settings().price == {"Qwen/Qwen3-8B": (1, 2)}
    monkeypatch.setenv("WEBUNCERTAINTY_ALLOW", "shop.test")
    with pytest.raises(UsageError, match=r"allow.*written as JSON"):
        make_settings()


def test_a_variable_may_name_the_schemas_file(tmp_path, monkeypatch):
    (tmp_path / "shape.json").write_text('{"type": "integer"}')
    monkeypatch.setenv("WEBUNCERTAINTY_RESULT_SCHEMA", str(tmp_path / "shape.json"))
    assert make_settings().result_schema == {"type": "integer"}


def test_an_argument_replaces_a_table_from_the_environment(monkeypatch):
    monkeypatch.setenv("WEBUNCERTAINTY_ROLE_MODEL", '{"actor": "small"}')
    assert make_settings(role_model={"actor": "large"}).role_model == {"actor": "large"}


def test_the_key_survives_a_copy_and_is_never_shown():
    settings = make_settings(make_settings(api_key=KEY), tau=7)
    assert settings.api_key.get_secret_value() == KEY
    assert KEY not in repr(settings) + settings.model_dump_json()
    assert Options.model_validate_json(settings.model_dump_json()).tau == 7


def test_a_dot_env_file_in_the_working_folder_is_not_read(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("WEBUNCERTAINTY_TAU=1\n")
    monkeypatch.chdir(tmp_path)
    assert make_settings().tau == 6


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"delta": 1.5}, "delta: .* less than or equal to 1"),
        ({"tau": -1, "max_calls": 0}, "(?=.*tau: )(?=.*max_calls: )"),
        ({"timeout": float("inf")}, "timeout: .* finite"),
        ({"w_puct": float("nan")}, "w_puct: "),
        ({"profile": "slow"}, "profile: .*'fast' or 'paper'"),
        ({"base_url": KEY}, "base_url: "),
        ({"role_model": {"judge": "m"}}, "role_model: .*'evaluator'"),
        ({"price": {"m": (-1, 2)}}, "price: "),
        ({"allow": ["not a host"]}, "allow: 'not a host' is not HOST"),
        ({"session": "a.json", "cdp_url": "http://localhost:9222"}, "only one of"),
        ({"max_call": 5}, r"no setting 'max_call': did you mean 'max_calls'\?"),
    ],
)
def test_a_wrong_value_is_named_in_one_line(changes, expected):
    with pytest.raises(UsageError, match=expected) as caught:
        make_settings(api_key=KEY, **changes)
    assert "\n" not in str(caught.value) and KEY not in str(caught.value)


def test_each_setting_but_the_key_is_described_in_one_group():
    grouped = [name for group in GROUPS for name, field in group.model_fields.items() if field.description]
    assert sorted(grouped) == sorted(Settings.model_fields.keys() - {"api_key"})

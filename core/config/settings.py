"""Where settings come from: arguments, then the environment, then defaults."""

import difflib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import Field, PrivateAttr, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from ..errors import UsageError
from .calibration import Calibration
from .options import Options
from .providers import OPENAI, model_for_keys, overridden
from .result_schema import json_schema_of

USUAL_VARIABLES = {"api_key": "OPENAI_API_KEY", "base_url": "OPENAI_BASE_URL"}


class Settings(BaseSettings, Options):  # pyright: ignore[reportIncompatibleVariableOverride]
    """A field for each flag. `WEBUNCERTAINTY_MAX_CALLS=50` sets `max_calls`, and so on."""

    model_config = SettingsConfigDict(env_prefix="WEBUNCERTAINTY_", env_ignore_empty=True)

    api_key: SecretStr | None = Field(default=None, exclude=True)
    _key_digests: frozenset[str] | None = PrivateAttr(default=None)

    @field_validator("calibration", mode="before")
    @classmethod
    def _calibration_loads(cls, given: Any) -> Any:
        return Calibration.load(given) if isinstance(given, str | Path) else given

    @field_validator("result_schema", mode="before")
    @classmethod
    def _schema_is_sound(cls, shape: Any) -> Any:
        return None if shape is None else json_schema_of(shape)

    @model_validator(mode="after")
    def _derived_defaults(self) -> Self:
        # They stay out of `model_fields_set`, so that a later calibration, base URL or key undoes them.
        thresholds = self.calibration.thresholds if self.calibration else {}
        vars(self).update({name: value for name, value in thresholds.items() if name not in self.model_fields_set})
        if not ("model" in self.model_fields_set or self.base_url or self.api_key):
            vars(self)["model"] = model_for_keys(os.environ) or self.model
        return self

    @property
    def model_is_chosen(self) -> bool:
        """Whether nobody named the model, and it is the default of a provider other than OpenAI."""
        return "model" not in self.model_fields_set and self.model != OPENAI.default_model

    def limited_to(self, key_digests: Iterable[str]) -> Self:
        """Returns a copy that sends a key to a URL only if the digest of the two is among these."""
        copy = self.model_copy()
        copy._key_digests = frozenset(key_digests)
        return copy

    def may_send(self, key_digest: str) -> bool:
        """Returns whether the key and URL with this digest may be used together. Without `limited_to`, all may."""
        return self._key_digests is None or key_digest in self._key_digests

    @classmethod
    def settings_customise_sources(  # pyright: ignore[reportIncompatibleMethodOverride]
        cls, settings_cls: type[BaseSettings], **sources: PydanticBaseSettingsSource
    ) -> tuple[Any, ...]:
        def endpoint() -> dict[str, Any]:
            """Returns the base URL and the key, less any that a lower source gave for another provider's model."""
            ours = environment()
            usual = {field: value for field, name in USUAL_VARIABLES.items() if (value := os.environ.get(name))}
            kept = overridden(usual, overridden(ours, arguments()))
            return {name: kept.get(name) for name in USUAL_VARIABLES if name in ours or name in kept}

        arguments, environment = sources["init_settings"], sources["env_settings"]
        return endpoint, arguments, environment


def make_settings(base: Options | None = None, /, **changes: Any) -> Settings:
    """Returns `base` with `changes` on top. Raises UsageError with a one-line message."""
    given = {} if base is None else {name: getattr(base, name) for name in base.model_fields_set}
    try:
        return Settings(**overridden(given, changes))
    except SettingsError as error:
        raise UsageError(f"{error}: a list or table in the environment is written as JSON") from None
    except ValidationError as error:
        raise UsageError("; ".join(_explain(problem) for problem in error.errors())) from None


def _explain(problem: Any) -> str:
    name = str(problem["loc"][0]) if problem["loc"] else "settings"
    if problem["type"] != "extra_forbidden":
        return f"{name}: {problem['msg'].removeprefix('Value error, ')}"
    near = difflib.get_close_matches(name, Settings.model_fields, n=1)
    return f"there is no setting {name!r}" + (f": did you mean {near[0]!r}?" if near else "")

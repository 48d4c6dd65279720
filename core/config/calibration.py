"""What `calibrate` writes and `run` loads: a map from stated confidence to accuracy, and thresholds."""

import json
import math
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import UsageError

FORMAT = 1
LARGEST_FILE = 1_000_000
# Models do say 0 and 1, whose log-odds are infinite. Squeezing, unlike clipping, keeps 0.999 above 0.998.
MARGIN = 0.005

Share = Annotated[float, Field(ge=0, le=1)]


def log_odds(confidence: float) -> float:
    squeezed = MARGIN + (1 - 2 * MARGIN) * confidence
    return math.log(squeezed / (1 - squeezed))


def logistic(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2


class Calibration(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: int
    model: str = ""
    slope: float = Field(ge=0)
    intercept: float
    confidence_threshold: Share | None = None  # on the calibrated scale
    eu_threshold: Share | None = None
    au_threshold: Share | None = None
    handover_threshold: Share | None = None
    ask_threshold: Share | None = None

    def calibrated(self, raw: float) -> float:
        return round(logistic(self.slope * log_odds(raw) + self.intercept), 9)

    @property
    def thresholds(self) -> dict[str, float]:
        """The settings that it gives, by name."""
        names = {name for name in Calibration.model_fields if name.endswith("_threshold")}
        return self.model_dump(include=names, exclude_none=True)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with Path(path).open("rb") as file:
                stored: Any = json.loads(file.read(LARGEST_FILE))
        except OSError as error:
            raise UsageError(f"{path} cannot be read: {error.strerror}") from None
        except ValueError:
            raise UsageError(f"{path} is not a file that `calibrate` wrote: it is not one JSON object") from None
        if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
            raise UsageError(f"{path} was written by a newer version: upgrade webuncertainty to use it")
        try:
            return cls.model_validate(stored)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = ": ".join([*map(str, problem["loc"]), problem["msg"]])
            raise UsageError(f"{path} is not a file that `calibrate` wrote: {cause}") from None

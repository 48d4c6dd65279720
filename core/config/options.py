"""Every setting, declared once. Flags, Studio's form and the settings page of the docs derive from it."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, ValidationInfo, field_validator, model_validator
from pydantic_settings import NoDecode

from ..hosts import parse_host
from ..writes.patterns import parse
from ..writes.permits import parse_permit
from .calibration import Calibration
from .providers import OPENAI

Role = Literal["analyst", "planner", "actor", "evaluator", "world"]
ModelRole = Role | Literal["strong"]  # The strong model stands in for a role, one turn at a time.
Permission = Literal["clipboard-read", "clipboard-write", "geolocation", "notifications", "camera", "microphone"]


class ModelOptions(BaseModel):
    """Model"""

    model: str = Field(
        default=OPENAI.default_model,
        min_length=1,
        description="NAME, or PROVIDER:NAME for anthropic, google, azure, bedrock or ollama. "
        "With only another provider's key set, that provider's model is the default.",
    )
    base_url: str | None = Field(
        default=None,
        pattern=r"^https?://\S+$",
        description="An OpenAI-compatible endpoint (also OPENAI_BASE_URL), or the URL of the model's provider.",
    )
    role_model: dict[Role, str] = Field(
        default={},
        description="ROLE=NAME or ROLE=NAME@URL: another model for the analyst, planner, actor, evaluator or world.",
    )
    strong_model: str | None = Field(
        default=None,
        min_length=1,
        description="NAME or NAME@URL: takes the turns that the model is unsure of, and those after a failure.",
    )
    temperature: float = Field(default=0.3, ge=0, le=2, description="Left out for a model that takes none.")
    model_timeout: float = Field(default=120, gt=0, description="Seconds to wait for one reply.")
    model_retries: int = Field(default=4, ge=0, le=20, description="Further tries after a 429, 5xx or time-out.")
    extra_body: dict[str, object] = Field(
        default={}, description="KEY=JSON: added to each request, such as enable_thinking=false."
    )
    price: dict[str, tuple[NonNegativeFloat, NonNegativeFloat]] = Field(
        default={}, description="NAME=[IN,OUT]: a model's price in USD per million tokens."
    )

    @property
    def roles(self) -> list[ModelRole]:
        """The roles that a model fills."""
        return [*get_args(Role), *(["strong"] if self.strong_model else [])]

    def model_named_for(self, role: ModelRole) -> str | None:
        """Returns NAME or NAME@URL, or None if the main model fills the role."""
        return self.strong_model if role == "strong" else self.role_model.get(role)


ENDPOINT = ("model", "base_url", "role_model", "strong_model")  # the settings that say where a request goes


class SafetyOptions(BaseModel):
    """Safety"""

    writes: Literal["auto", "ask", "deny"] | None = Field(
        default=None,
        description="What to do with a write. Default: ask, or deny beside a permit with nobody to ask.",
    )
    permit: list[str] = Field(
        default=[],
        description="[COUNT] [METHOD] URL_GLOB [BODY_GLOB] of a write that is sent unasked, once by default.",
    )
    max_writes: int | None = Field(default=None, ge=0, description="The most writes in a run, routine ones aside.")
    dry_run: bool = Field(default=False, description="Send no write. Show the job, and print its permits.")
    site: Path | None = Field(
        default=None, description="A site profile. Default: the start URL's, in your configuration folder."
    )
    remember: bool = Field(default=False, description="Add a finished run's route to the site profile, with no values.")
    memory: bool | None = Field(
        default=None, description="Show the planner the profile's routes and map. Default: yes, but not in eval."
    )
    allow: list[str] = Field(
        default=[], description="HOST[:PORT] or *.DOMAIN that may be loaded or written to. Default: any."
    )
    secret: list[str] = Field(
        default=[], description="ENV_NAME[@HOST]: a value to type as {{ENV_NAME}}, on the start URL's host or HOST."
    )
    totp: list[str] = Field(
        default=[], description="ENV_NAME[@HOST]: a two-factor seed, whose current code is typed as {{ENV_NAME}}."
    )
    basic_auth: list[str] = Field(
        default=[], description="ENV_NAME[@ORIGIN]: USER:PASSWORD for HTTP authentication at the start URL or ORIGIN."
    )
    read: list[str] = Field(default=[], description="[METHOD] URL_GLOB [BODY_GLOB] of requests that only read.")
    routine: list[str] = Field(
        default=[], description="A pattern of requests that change something and are always allowed, such as a sign-in."
    )
    reads: Literal["rules", "model"] | None = Field(
        default=None, description="Who may let a request pass as a read. Default: model under auto, else rules."
    )
    ignore: list[str] = Field(default=[], description="A pattern of requests to answer in the browser, and never send.")
    upload: list[Path] = Field(default=[], description="A file that the agent may upload.")
    data: list[Path] = Field(default=[], description="A CSV, XLSX or JSON file that the agent may query as a table.")
    questions: bool = Field(default=True, description="Let the agent stop to ask for a missing detail or a code.")
    deployed: bool = Field(
        default=False, description="Keep this machine's files, secrets and programs from the callers of its graph."
    )

    @property
    def secret_specs(self) -> list[str]:
        """Each ENV_NAME[@HOST] through which a value of the environment can reach a site."""
        return [*self.secret, *self.totp, *self.basic_auth]

    @field_validator("allow")
    @classmethod
    def _hosts_parse(cls, hosts: list[str]) -> list[str]:
        for host in hosts:
            parse_host(host)
        return hosts

    @field_validator("read", "routine", "ignore", "permit")
    @classmethod
    def _patterns_parse(cls, patterns: list[str], field: ValidationInfo) -> list[str]:
        for pattern in patterns:
            try:
                (parse_permit if field.field_name == "permit" else parse)(pattern)
            except ValueError as error:
                raise ValueError(f"{pattern[:200]!r}: {error}" if pattern.strip() else "a pattern is empty") from None
        return patterns

    def write_mode(self, can_ask: bool) -> Literal["auto", "ask", "deny"]:
        """Returns `writes`, or its default."""
        return self.writes or ("deny" if self.permit and not (can_ask or self.dry_run) else "ask")


# What the gate lets through. A resumed run may change these.
BOUNDS = ("permit", "max_writes", "dry_run", "site", "read", "routine", "reads", "ignore")


class BudgetOptions(BaseModel):
    """Budgets"""

    max_subgoals: int = Field(default=30, ge=1, description="Subgoals in a run.")
    max_calls: int = Field(default=200, ge=1, description="Model calls in a run, unusable replies included.")
    max_tokens: int = Field(default=2_000_000, ge=1, description="Input and output tokens in a run.")
    max_cost: float | None = Field(default=None, gt=0, description="USD in a run. Needs a known price.")
    timeout: float = Field(default=1800, gt=0, description="Seconds in a run, waits for the user aside.")


class SearchOptions(BaseModel):
    """Search"""

    profile: Literal["fast", "paper"] = Field(
        default="fast", description="fast lets one reply serve several nodes. paper makes one call per role."
    )
    planning: Literal["adaptive", "explicit", "implicit"] = Field(
        default="adaptive", description="adaptive switches by task uncertainty. The others always plan one way."
    )
    search: Literal["mcts", "plain", "reactive"] = Field(
        default="mcts", description="Baselines: plain ignores confidences, and reactive never imagines or goes back."
    )
    delta: float = Field(default=0.4, ge=0, le=1, description="Plan explicitly when task uncertainty is at most this.")
    tau: float = Field(default=6, ge=0, le=10, description="The score of 10 at which an action is accepted.")
    w_puct: float = Field(default=5, ge=0, description="The weight of exploration in PUCT.")
    eu_threshold: float = Field(default=0.5, ge=0, le=1, description="Epistemic uncertainty above this is high.")
    au_threshold: float = Field(default=0.3, ge=0, le=1, description="Aleatoric uncertainty above this is high.")
    candidates: int = Field(default=5, ge=1, le=20, description="The most candidate actions in an expansion.")
    max_expansions: int = Field(default=10, ge=1, description="Expansions for one subgoal.")
    max_simulations: int = Field(default=20, ge=1, description="Tried and imagined actions for one subgoal.")
    simulate: Literal["browser", "dream"] = Field(
        default="browser", description="dream imagines every candidate and performs only the best."
    )
    horizon: int = Field(default=1, ge=1, le=5, description="Actions to imagine ahead under --simulate dream.")
    dream_samples: int = Field(default=1, ge=1, le=20, description="Imagined futures to average for a candidate.")
    world_prose: bool = Field(
        default=False, description="The world model gets a screenshot and replies in prose, as Dreamer-7B does."
    )
    world_page_tokens: int | None = Field(
        default=None, ge=100, description="For a served world model that `train` made: the --page-tokens of its data."
    )


class SteadyingOptions(BaseModel):
    """Steadying a noisy model"""

    smoothing: float = Field(default=0, ge=0, lt=1, description="The weight of the last u_plan in the next. Try 0.3.")
    hysteresis: float = Field(default=0, ge=0, le=0.5, description="How far u_plan must pass delta to switch. Try 0.1.")
    novelty_weight: float = Field(default=0, ge=0, le=0.5, description="The weight in u_plan of an unfamiliar page.")
    failure_weight: float = Field(default=0, ge=0, le=0.5, description="The weight in u_plan of recent failures.")
    confidence_floor: float = Field(default=0, ge=0, le=1, description="Skip candidates below this. Try 0.2.")
    ignorance_limit: int = Field(
        default=0, ge=0, description="Close a subtree after this many actions in a row with EU over 0.8. Try 3."
    )


class ConfidenceOptions(BaseModel):
    """Confidence"""

    confidence_source: Literal["words", "tokens", "votes"] | None = Field(
        default=None,
        description="tokens uses the model's probability of saying yes, at one short call a figure. votes samples the "
        "next move several times. Default: tokens for an embedded model, votes beside a strong one, else words.",
    )
    samples: int = Field(default=5, ge=2, le=20, description="Replies that vote on a move, the first included.")
    handover_threshold: float = Field(
        default=0.5, ge=0, le=1, description="A turn whose EU is above this goes to the strong model."
    )
    ask_threshold: float = Field(
        default=0.3, ge=0, le=1, description="You are asked which record a write is for if their AU is above this."
    )
    attempts: int = Field(default=1, ge=1, le=100, description="The most attempts at the task.")
    confidence_threshold: float = Field(default=0.8, ge=0, le=1, description="An answer this sure ends the attempts.")
    retry: Literal["zero", "summary", "neg"] = Field(
        default="zero", description="What a new attempt is told: nothing, a summary, or the answers to avoid."
    )
    vote: Literal["majority", "weighted"] | None = Field(
        default=None, description="Make all attempts, and return the answer with the most votes or confidence."
    )
    calibration: Annotated[Calibration | None, NoDecode] = Field(
        default=None, description="A file that the calibrate command wrote."
    )


class BrowserOptions(BaseModel):
    """Browser"""

    browser_path: Path | None = Field(default=None, description="A Chrome or Chromium executable.")
    headed: bool = Field(default=False, description="Show the browser's window.")
    sandbox: bool = Field(default=True, description="Run pages in Chromium's sandbox. Under root it cannot start.")
    cdp_url: str | None = Field(default=None, description="Attach to a running browser, in a new tab.")
    session: Annotated[list[Path], NoDecode] = Field(
        default=[], description="A file with a session. Several merge, and where they differ the later one counts."
    )
    saved_session: bool = Field(
        default=True, description="Use the session that login saved for the start URL. Never in eval, a graph or MCP."
    )
    user_data_dir: Path | None = Field(default=None, description="A browser profile folder to use and keep.")
    proxy: str | None = Field(default=None, description="A proxy's URL, with USER:PASSWORD@ if it needs them.")
    viewport: str = Field(default="1280x800", pattern=r"^[1-9]\d{2,3}x[1-9]\d{2,3}$", description="WIDTHxHEIGHT.")
    locale: str | None = Field(default=None, description="The browser's language, such as de-DE.")
    ignore_https_errors: bool = Field(
        default=False, description="Accept any site's certificate, such as a self-signed one."
    )
    permission: list[Permission] = Field(
        default=[], description=f"A permission that every page gets: {', '.join(get_args(Permission))}."
    )
    vision: bool = Field(default=False, description="Also show the model a screenshot with the ids drawn on it.")
    har: bool = Field(default=False, description="Record the requests in the run's folder, as network.har.")
    page_tokens: int = Field(default=4000, ge=200, description="About how many tokens of a page the model sees.")
    settle_timeout: float = Field(default=5, gt=0, description="Seconds to wait for a page to come to rest.")
    load_timeout: float = Field(default=30, gt=0, description="Seconds to wait for a page load or a write's reply.")
    download_timeout: float = Field(default=120, ge=0, description="Seconds to wait for downloads when a task is done.")

    @field_validator("session", mode="before")
    @classmethod
    def _one_path_is_a_list(cls, given: Any) -> Any:
        if isinstance(given, str) and given.startswith("["):  # as the environment gives a list
            with suppress(ValueError):
                return json.loads(given)
        return [given] if given and isinstance(given, str | os.PathLike) else given or []

    keep_browser: float = Field(
        default=600, ge=0, le=86_400, description="Seconds for which a waiting run keeps its browser. 0 keeps none."
    )

    @model_validator(mode="after")
    def _one_source_of_cookies(self) -> Self:
        if sum(map(bool, (self.cdp_url, self.session, self.user_data_dir))) > 1:
            raise ValueError("give only one of cdp_url, session and user_data_dir")
        return self


class OutputOptions(BaseModel):
    """Output"""

    out: Path | None = Field(default=None, description="The run's folder. Default: a new one under runs_dir.")
    runs_dir: Path = Field(default=Path("runs"), description="Where run folders go.")
    result_schema: Annotated[dict[str, Any] | None, NoDecode] = Field(
        default=None, description="A JSON Schema for the result's data."
    )
    screenshots: bool = Field(default=True, description="Keep a screenshot of each page that the search reaches.")


class Options(
    OutputOptions,
    BrowserOptions,
    SteadyingOptions,
    ConfidenceOptions,
    SearchOptions,
    BudgetOptions,
    SafetyOptions,
    ModelOptions,
):
    """The settings that are safe to show and store: all but the API key."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    @property
    def uses_votes(self) -> bool:
        """Whether moves are sampled. The baselines have no use for a confidence."""
        default = "votes" if self.strong_model else "words"  # A stated confidence hands turns over as if at random.
        return (self.confidence_source or default) == "votes" and self.search == "mcts"

    @property
    def keeps_browser(self) -> bool:
        """Whether a waiting run keeps its browser. An attached one is not ours to stop, and a profile stays free."""
        return (
            bool(self.keep_browser)
            and hasattr(os, "killpg")
            and not (self.dry_run or self.cdp_url or self.user_data_dir)
        )


GROUPS: tuple[type[BaseModel], ...] = Options.__bases__[::-1]  # in the order of their fields

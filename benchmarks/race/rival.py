"""browser-use 1.0: its environment, which is installed at first use, and the command that runs one task in it."""

import sys
from pathlib import Path

from webuncertainty.evals.sites.cache import cached, program
from webuncertainty.evals.sites.commands import run

# It pins browser-harness 0.1.16, which not every index has, and 0.1.13 pins another Pillow.
PACKAGES = ("browser-use==1.0.12", "browser-harness==0.1.13")
DEPENDENCIES = (
    "cdp-use==1.4.5",
    "fetch-use==0.4.0",
    "genai-prices==0.2.1",
    "google-genai==2.34.0",
    "idna==3.20",
    "mcp==2.3.0",
    "pillow==13.0.0",
    "pydantic-ai-slim[anthropic,google,openai]==2.66.0",
    "pydantic==2.14.3",
    "python-dotenv==1.2.4",
    "uuid7==0.1.0",
    "websockets==15.0.1",
)


def rival_command(task, url, endpoint, browser, *flags):
    """Returns the command for one task. Its flags are those of run_rival.py."""
    return [program(_environment()), Path(__file__).with_name("run_rival.py"), task, url, endpoint, browser, *flags]


def _environment():
    interpreter = Path(sys.executable).resolve()

    def build(folder):
        run(interpreter, "-m", "venv", folder)
        for arguments in (DEPENDENCIES, ("--no-deps", *PACKAGES)):
            run(program(folder), "-m", "pip", "install", "--quiet", "--no-input", *arguments)

    return cached("browser-use", (str(interpreter), PACKAGES, DEPENDENCIES), build)

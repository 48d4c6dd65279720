"""Makes sure that the tests have a browser: one that is installed, else Playwright's own, else Debian's."""

import os
import shutil
import subprocess
import sys

from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import sync_playwright

from webuncertainty.core.config.settings import make_settings
from webuncertainty.core.errors import UsageError
from webuncertainty.tools.browser.launch import find_browser

PLAYWRIGHT = (sys.executable, "-m", "playwright")
# Playwright tries a download five times, and by default waits 30 s for each connection.
QUIET_AND_QUICK = {"PLAYWRIGHT_DOWNLOAD_CONNECTION_TIMEOUT": "4000", "DEBIAN_FRONTEND": "noninteractive"}
HELP = (
    "No working browser: install Chrome or Chromium, run Playwright's `install --with-deps chromium`, "
    "or set WEBUNCERTAINTY_BROWSER_PATH"
)


def problem() -> str:
    """Returns why no browser starts. One can be there and lack its system libraries."""
    with sync_playwright() as playwright:
        try:
            path = find_browser(make_settings().browser_path, playwright.chromium.executable_path)
            browser = playwright.chromium.launch(executable_path=path)
        except (UsageError, PlaywrightError) as error:
            return str(error).splitlines()[0]
        print(f"Browser: {path} ({browser.version})")
        browser.close()
    return ""


def succeeds(*command: str, quiet: bool = False) -> bool:
    if not shutil.which(command[0]):
        return False
    environment = QUIET_AND_QUICK | os.environ
    return subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=quiet).returncode == 0


def download() -> bool:
    print("Trying Playwright's download of Chromium", flush=True)
    return succeeds(*PLAYWRIGHT, "install", "--no-shell", "chromium", quiet=True)


def install_with_apt() -> bool:
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return False
    sudo = () if os.geteuid() == 0 else ("sudo", "-n")
    if sudo and not succeeds(*sudo, "true", quiet=True):
        return False
    print("Trying apt-get install chromium", flush=True)
    apt = (*sudo, "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=120")
    succeeds(*apt, "update")  # one unreachable source fails it, though the others were read
    return succeeds(*apt, "install", "-y", "--no-install-recommends", "chromium", "fonts-liberation")


def main() -> str | None:
    if not (why := problem()):
        return None
    if os.environ.get("WEBUNCERTAINTY_BROWSER_PATH"):
        return why
    for install in (download, install_with_apt):
        if install() and not problem():
            return None
    return HELP


if __name__ == "__main__":
    sys.exit(main())

"""One small app, a table with a filter and a form for notes, built on three frameworks that make its requests."""

import sqlite3
from contextlib import closing
from pathlib import Path

from .server import DatabaseServer

# Compiling would take longer than installing, and most of the modules are never imported.
UNCOMPILED = "--no-compile"


class Stockroom(DatabaseServer):
    """The app in `data/NAME/app.py`, on the database of `data/stockroom`. It has no accounts."""

    database = "stockroom.db"
    shared_data = ("stockroom",)

    def _seed(self) -> None:
        self._copy_data()
        with closing(sqlite3.connect(self._home / self.database)) as database:
            database.executescript((self._home / "seed.sql").read_text("utf-8"))

    def _command(self) -> list[str | Path]:
        return [self._program, "app.py", str(self._port)]


class Streamlit(Stockroom):
    name = "streamlit"
    requirements = (UNCOMPILED, "streamlit==1.67.0")
    ready_path = "/_stcore/health"

    def _command(self) -> list[str | Path]:
        # With no address, Streamlit would ask another host for this machine's public one.
        address = ["--server.address=127.0.0.1", f"--server.port={self._port}", "--server.headless=true"]
        quiet = ["--browser.gatherUsageStats=false", "--server.fileWatcherType=none", "--client.toolbarMode=viewer"]
        return [self._program, "-m", "streamlit", "run", "app.py", *address, *quiet]


class Dash(Stockroom):
    name = "dash"
    requirements = (UNCOMPILED, "dash==4.4.1")


class Gradio(Stockroom):
    name = "gradio"
    requirements = (UNCOMPILED, "gradio==6.31.0")

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {
            "GRADIO_ANALYTICS_ENABLED": "False",  # which also ends its check for updates
            "GRADIO_TEMP_DIR": str(self._home / "temp"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_OFFLINE": "1",
        }

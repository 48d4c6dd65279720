"""JupyterLab with a Python kernel."""

import shutil
from pathlib import Path

from .server import DATA, Server

OPTIONS = (
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--ServerApp.port_retries=0",
    "--IdentityProvider.token=",
    # Deleted files would otherwise outlive a reset, in the system's trash.
    "--FileContentsManager.delete_to_trash=False",
    # Each of the rest can contact another host, or runs npm, which can.
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LanguageServerManager.autodetect=False",
)


class Jupyter(Server):
    name = "jupyter"
    requirements = ("jupyterlab==4.7.0", "jupyter-server==2.21.3", "ipykernel==7.4.0")
    ready_path = "/lab"

    @property
    def root(self) -> Path:
        """The folder that the file browser shows."""
        return self._home / "work"

    def _seed(self) -> None:
        self.root.mkdir()
        shutil.copy(DATA / "jupyter/sales.ipynb", self.root)
        # Without this, a prompt about news covers a corner of the page.
        settings = self._home / ".jupyter/lab/user-settings/@jupyterlab/apputils-extension"
        settings.mkdir(parents=True)
        (settings / "notification.jupyterlab-settings").write_text(
            '{"fetchNews": "false", "checkForUpdates": false}', "utf-8"
        )

    def _command(self) -> list[str | Path]:
        places = [f"--port={self._port}", f"--ServerApp.root_dir={self.root}"]
        return [self._program, "-m", "jupyterlab", *OPTIONS, *places]

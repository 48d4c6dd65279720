"""MLflow's tracking server, which has no accounts."""

import json
from os import defpath, pathsep
from pathlib import Path

from .server import DATA, DatabaseServer


class MLflow(DatabaseServer):
    name = "mlflow"
    requirements = ("mlflow==3.19.0",)
    ready_path = "/api/2.0/mlflow/experiments/get?experiment_id=1"
    database = "mlflow.db"

    @property
    def runs_url(self) -> str:
        """The page that shows the seeded experiment's runs in a grid."""
        return f"{self.url}/#/experiments/1/runs"

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_MODEL_CATALOG_URI": "",
            # MLflow's assistant would run a coding agent that it found among the user's own programs.
            "PATH": f"{self._program.parent}{pathsep}{defpath}",
            "DO_NOT_TRACK": "true",
            # Background jobs are several more processes, and no page that is seeded here needs them.
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }

    def _seed(self) -> None:
        self._run(DATA / "mlflow/seed.py", self._store())

    def _command(self) -> list[str | Path]:
        # The assistant would also send a chat to whatever listens on Ollama's port.
        assistant = self._home / ".mlflow/assistant/config.json"
        assistant.parent.mkdir(parents=True, exist_ok=True)
        assistant.write_text(json.dumps({"providers": {"ollama": {"selected": True, "base_url": self.url}}}), "utf-8")
        address = ["--host=127.0.0.1", f"--port={self._port}", "--workers=1"]
        return [self._program, "-m", "mlflow", "server", f"--backend-store-uri={self._store()}", *address]

    def _store(self) -> str:
        return f"sqlite:///{self._home / self.database}"

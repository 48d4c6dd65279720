"""Prefect's server, which has no accounts, and whose pages load nearly all their data by POST."""

from pathlib import Path

from .server import DATA, DatabaseServer


class Prefect(DatabaseServer):
    name = "prefect"
    requirements = ("prefect==3.9.9",)
    ready_path = "/api/ready"
    database = "prefect.db"

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {
            "PREFECT_HOME": str(self._home),
            "PREFECT_UI_STATIC_DIRECTORY": str(self._scratch / "ui"),
            "PREFECT_SERVER_UI_API_URL": f"{self.url}/api",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
            "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
            "DO_NOT_TRACK": "true",
        }

    def _seed(self) -> None:
        self._run(DATA / "prefect/seed.py")

    def _command(self) -> list[str | Path]:
        # The pages show the last day or week, so the runs are moved to the minutes before this start.
        for column in ("created", "updated", "expected_start_time", "start_time", "end_time", "state_timestamp"):
            earlier = "'-' || json_extract(parameters, '$.batch') || ' minutes'"
            self.execute(f"UPDATE flow_run SET {column} = datetime('now', {earlier}) || '.000000'")
        address = ["--host=127.0.0.1", f"--port={self._port}"]
        return [self._program, "-m", "prefect", "server", "start", "--analytics-off", "--no-services", *address]

# pyright: reportMissingImports=false
"""Scores one task's folder and prints the outcome. Runs in WebArena-Verified's environment."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    from webarena_verified.api import WebArenaVerified
    from webarena_verified.types.config import WebArenaVerifiedConfig

    task_id, folder, addresses = int(sys.argv[1]), Path(sys.argv[2]), json.loads(sys.argv[3])
    config = WebArenaVerifiedConfig(environments={name: {"urls": [url]} for name, url in addresses.items()})
    result = WebArenaVerified(config=config).evaluate_task(
        task_id=task_id, agent_response=folder / "agent_response.json", network_trace=folder / "network.har"
    )
    failed = [each.error_msg or f"{each.evaluator_name} fails" for each in result.evaluators_results if each.score < 1]
    print(json.dumps({"status": result.status, "why": result.error_msg or "; ".join(failed)}))

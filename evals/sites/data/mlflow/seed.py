# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Fills a new store with an experiment of 40 runs. Runs in MLflow's environment."""

import sys

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

FIRST_START_MS = 1_767_258_000_000
HOUR_MS = 3_600_000

client = MlflowClient(sys.argv[1])
experiment = client.create_experiment(
    "churn-model", "mlflow-artifacts:/1", tags={"mlflow.experimentKind": "custom_model_development"}
)
for number in range(1, 41):
    start = FIRST_START_MS + number * HOUR_MS
    run = client.create_run(experiment, start, {"mlflow.user": "analyst"}, f"run-{number:02}").info.run_id
    # Each factor is prime to 41, so a metric has no ties and an order of its own.
    factors = {"accuracy": 17, "auc": 7, "f1": 23, "precision": 11, "recall": 29}
    metrics = {name: round(0.55 + number * factor % 41 / 100, 2) for name, factor in factors.items()}
    metrics["loss"] = round(1.05 - metrics["accuracy"], 2)
    params = {
        "batch_size": 2 ** (4 + number % 4),
        "dropout": number % 5 / 10,
        "epochs": 5 * (1 + number % 6),
        "layers": 2 + number % 7,
        "learning_rate": (0.1, 0.01, 0.001)[number % 3],
        "optimizer": ("adam", "sgd")[number % 2],
    }
    client.log_batch(
        run,
        [Metric(name, value, start, 0) for name, value in metrics.items()],
        [Param(name, str(value)) for name, value in params.items()],
    )
    client.set_terminated(run, end_time=start + 1000 * (60 + number))

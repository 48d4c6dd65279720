"""What a worker does with one task: set it up, run it and score it. `tools.workers` hands the tasks out."""

"""The checks that decide whether a run passed. None of them is shown to the agent."""

"""Runs jobs in worker processes or on Ray, for batches and evaluations."""

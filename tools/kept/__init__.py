"""A waiting run's browser, kept for a stated time so that the answer finds the same live page."""

"""Tells the totals in a table from its records."""

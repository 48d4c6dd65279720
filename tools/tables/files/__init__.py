"""Reads CSV, XLSX and JSON files as tables."""

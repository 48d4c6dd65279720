"""Pauses the requests of a Chromium for the gate, and carries out what it decides."""

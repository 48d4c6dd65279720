"""Secrets and logins: where they may be typed, and how they are kept out of all that is stored."""

"""A real browser behind a gate. `session.Browser` is the way in."""

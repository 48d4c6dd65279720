"""What is kept about a site between runs: its patterns, its map and the routes that worked."""

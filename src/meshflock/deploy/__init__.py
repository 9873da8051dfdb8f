"""Real vehicles and real networks."""

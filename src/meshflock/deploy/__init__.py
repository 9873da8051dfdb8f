"""Real vehicles: PX4 over MAVLink."""

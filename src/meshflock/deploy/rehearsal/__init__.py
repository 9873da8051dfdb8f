"""The deployed programs, flown where it is safe: on this machine alone."""

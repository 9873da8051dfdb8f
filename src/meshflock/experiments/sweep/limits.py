"""Bounds on a sweep."""

MAX_CASES = 500_000
MAX_VARIANTS = 5_000
"""Points times methods. Each is checked before the first case runs."""
MAX_METHODS = 40
MAX_INPUT_FILES = 20_000
MAX_INPUT_BYTES = 500_000_000
MAX_TIMEOUT_S = 7 * 86_400

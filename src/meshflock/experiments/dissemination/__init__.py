"""The benchmark of dissemination."""

"""Judges plans; it never makes them."""

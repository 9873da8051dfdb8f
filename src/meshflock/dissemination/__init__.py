"""Spreads files to every UAV: tables, network coding, schedules and policies."""

"""Checks that a plug-in keeps its contract."""

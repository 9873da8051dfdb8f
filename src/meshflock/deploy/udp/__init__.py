"""Frames over UDP."""

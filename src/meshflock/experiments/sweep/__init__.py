"""Sweeps: a file of settings to vary over methods and paired seeds, run on many workers and reported."""

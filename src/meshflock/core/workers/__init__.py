"""Runs independent tasks on local processes or on a Ray cluster, with the same results."""

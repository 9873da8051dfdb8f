"""The command that trains AdDiff-GT."""

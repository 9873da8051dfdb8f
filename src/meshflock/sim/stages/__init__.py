"""The referee's view of each stage of a mission."""

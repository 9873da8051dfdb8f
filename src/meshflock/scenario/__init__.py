"""Users' files in, one validated Scenario out."""

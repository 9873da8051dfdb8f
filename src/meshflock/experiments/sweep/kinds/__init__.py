"""What a case can be: a whole mission, or one of the papers' quick settings."""

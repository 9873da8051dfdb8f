"""Keys, and what makes a frame secret and sure."""

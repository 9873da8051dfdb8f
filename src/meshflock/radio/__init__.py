"""Channel models and the frame format."""

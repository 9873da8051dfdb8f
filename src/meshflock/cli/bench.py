"""The command that times the product."""

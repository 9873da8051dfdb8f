"""What every other package shares: array types, errors, random draws, link geometry and plug-in look-up."""

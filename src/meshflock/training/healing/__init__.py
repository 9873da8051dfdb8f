"""Meta-learning of the AdDiff-GT library."""

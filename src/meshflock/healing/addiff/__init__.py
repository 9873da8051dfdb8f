"""AdDiff-GT, the learned healing planner. Only `network` and `adaptation` need PyTorch."""

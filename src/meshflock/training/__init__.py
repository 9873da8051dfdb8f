"""Training: environments, optimisers and export. Only this package and the networks need PyTorch."""

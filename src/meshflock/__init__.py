"""Keeps a UAV swarm's own radio network working without infrastructure."""

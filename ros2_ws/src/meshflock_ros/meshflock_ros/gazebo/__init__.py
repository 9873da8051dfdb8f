"""Flies the vehicles in Gazebo Harmonic."""

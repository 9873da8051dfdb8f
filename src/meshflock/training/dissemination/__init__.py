"""Trains the graph network that decides who sends."""

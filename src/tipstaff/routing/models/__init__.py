"""Chooses a model from a pool: hard gates, then the cheapest cost class, then a score."""

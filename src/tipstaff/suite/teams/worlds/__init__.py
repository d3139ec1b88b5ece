"""Simulated agents, tasks, judges and baselines, rebuilt from the studies of the SAGE router (revision bdc9c24).

Draws follow those studies' order, so the same seeds give the same cases. Times here are in milliseconds.
"""

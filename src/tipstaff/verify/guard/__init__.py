"""Refuses a pass that comes from weaker tests, by comparing them with how they stood before the run."""

"""Ladders on a file of real outcomes: chosen on some tasks, and scored on others."""

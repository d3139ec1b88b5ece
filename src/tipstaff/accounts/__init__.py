"""Organisations, keys, runs and their budgets."""

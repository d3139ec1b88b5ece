"""Organisations, members, keys, runs and their budgets, and the guard that puts the access engine before them."""

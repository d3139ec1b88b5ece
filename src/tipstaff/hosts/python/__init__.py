"""How a Python program reaches the governor: in a run of its own, or in the `tipstaff run` that started it."""

"""Checks, and evidence bound to what was checked.

`verifier.Verifier` runs checks and seals their results as evidence. `gate.CloseGate` adds what an agent's run needs:
a baseline, a guard against weakened tests, and a bounded number of second chances.
"""

"""Records how tasks ended, and learns from them. The ledger's records are the only state.

`recording` and `importing` need no NumPy, so a run that only records does not load it.
"""

"""Cost classes, prices, budgets and reservations.

A call is priced twice: at an upper bound, which is held against every budget above it before it is sent, and at what
the provider reports, which replaces the hold.
"""

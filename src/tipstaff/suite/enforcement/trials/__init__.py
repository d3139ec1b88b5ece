"""Plays one scenario on one host. A trial reads the provider's own log and the disk, never Tipstaff's ledger."""

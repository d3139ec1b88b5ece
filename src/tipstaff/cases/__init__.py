"""Stored assessments. A case is a resource of the access engine, and all that it holds is that resource's evidence.

So visibility, escalation, overrides, redaction and erasure are those of `accounts.resources`. No report is stored:
each is worked out from what its reader may see.
"""

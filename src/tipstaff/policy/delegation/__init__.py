"""Limits on handing work to other agents: how many, how deep, to whom, and with what rights."""

"""Tipstaff: a control plane for AI agents."""

"""Decides. Every door (gateway, plugin, hook, proxy, Python) translates what it is asked and calls this package."""

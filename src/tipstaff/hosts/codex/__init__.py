"""Codex: its settings, its launch under a run, and its lasting set-up."""

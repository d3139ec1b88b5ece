"""Command hooks, which Claude Code and Codex share: the client that they start, and the answers to its events."""

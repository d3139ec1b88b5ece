"""The HTTP server: the gateway, with what operators need beside it."""

"""The HTTP API: a table of routes, each of them a use case behind the access engine."""

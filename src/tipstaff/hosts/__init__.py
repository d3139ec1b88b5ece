"""Launches agents under governance. One subpackage a host translates its events for the governor."""

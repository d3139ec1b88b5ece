"""Reads résumés, Agent Cards, scorecards, roles and organisations as people save them."""

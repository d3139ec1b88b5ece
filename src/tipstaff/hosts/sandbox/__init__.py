"""Hides Tipstaff's home and process from an agent, with bubblewrap on Linux and Seatbelt on macOS."""

"""A report as terminal text and as one self-contained page."""

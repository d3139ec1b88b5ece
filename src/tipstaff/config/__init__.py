"""Typed settings and profiles. Each table of `tipstaff.toml` is one `Section`, in a file of its own."""

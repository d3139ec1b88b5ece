"""Judges a person or an agent against a role, from evidence. It supports a human decision, and never makes one.

    report = assess_candidate(read_dossier("candidate.json"), read_role("role.json"), date(2027, 1, 31), World())

`inputs` turns files into the records of `records`, and is the only part that reads anything. `engine` is a pure
function of those records, and writes each step as a signal. `output` renders its report.
"""

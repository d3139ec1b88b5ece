"""Fuses the ratings of people or model judges into calibrated probabilities.

    report = fuse([("t1", "judge-a", "pass"), ("t1", "judge-b", "fail"), ...], truth={"t0": "pass"})

`ratings` numbers the input, `echoes` finds reviewers who copy one another, `confusion` learns how each one errs,
`tempering` turns that into probabilities, and `report` says what a reader should know about them.
"""

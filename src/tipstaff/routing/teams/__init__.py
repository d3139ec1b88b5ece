"""Plans who does each step of a task. `planner.Planner` is the way in; `records` and `plans` are its shapes.

situation ──► estimates ──► problem ──► search ──► plans, explain
what is left   what each     the tables   the best   what the caller gets
and who may    would do      and prices   owners
"""

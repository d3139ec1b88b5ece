"""Reads tables as people save them: the one reader behind every command that takes a CSV file.

    table = read_table(path, [Column("task", "item"), Column("label"), Column("cost", required=False)])
    tasks, costs = table.texts("task"), numbers(table, "cost")

Values come a column at a time, since only the whole column says what `1,250` or `03/04/2027` means. Every error is an
`InputError` that names the file, the row and the cause; `table.error` makes one for the caller's own checks.
"""

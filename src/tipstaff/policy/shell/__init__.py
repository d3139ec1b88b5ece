"""Shell text becomes effects: `parser` builds a tree, `expand` gives words their values, and `walk` follows it.

The parser is our own because a misreading here is a silent pass. tree-sitter-bash 0.25 reports no error yet misses the
`rm` in a line that starts with a backslash, in a second pair of backticks, and in an indented line of a heredoc.
"""

"""Notes, and their selection for one session.

`notes` adds, lists and forgets them. `recall.Memory` turns an identity and a task into a section of the prompt.
"""

"""Use cases on generic resources: anything that has a visibility, evidence and a history, such as a case."""

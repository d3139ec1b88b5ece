"""Who gets the work: ladders, the choice of a model, and team plans."""

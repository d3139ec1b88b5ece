"""How quickly trust finds who is good at what, in a world where the truth is known."""

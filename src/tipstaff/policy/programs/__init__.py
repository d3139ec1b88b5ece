"""What well-known programs do with their arguments. `registry` lists the modules; each holds one family."""

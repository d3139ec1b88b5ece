"""The tool gate: a call becomes effects, and rules on those effects give the verdict."""

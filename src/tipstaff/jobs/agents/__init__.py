"""The agents that a job can call on: local commands and remote A2A agents."""

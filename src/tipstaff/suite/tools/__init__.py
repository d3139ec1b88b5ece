"""The tool gate's benchmark: false denials on real calls, catches on our own cases, AgentDojo, and speed."""

"""A scripted stand-in for a model provider, for the demo, the tests and the benchmarks. No model is involved."""

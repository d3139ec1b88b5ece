"""What proves the product: the scripted model, the demo and the benchmarks."""

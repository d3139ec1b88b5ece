"""Plays the cost, memory and contact scenarios in the real DeepSeek Harness, all in one boot."""

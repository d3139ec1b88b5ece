"""`tipstaff demo`: the real DeepSeek Harness on a small project, with a scripted model."""

"""DeepSeek Harness: a patch mounts `plugin.mjs`, which forwards each seam to `plugin.py`."""

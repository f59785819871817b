"""The elastic-net baseline."""

"""The config's schema, its presets, and its resolution into the one form that the workflow reads."""

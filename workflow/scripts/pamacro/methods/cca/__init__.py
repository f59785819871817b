"""The sparse CCA baselines."""

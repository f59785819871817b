"""Cohorts in memory, their folds, and the preprocessing that a training set teaches."""

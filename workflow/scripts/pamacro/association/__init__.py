"""The linear mixed model and what is built on it: tests, tails, odds ratios and fine-mapping.

Everything here takes and returns arrays, with one row a vector over the subjects.
"""

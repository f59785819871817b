"""The workflow's jobs, one module for each rule file. A step returns its outputs by name.

What only one step needs is imported inside it, so that the others neither load it nor rerun when it changes.
"""

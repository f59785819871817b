"""Snakemake finds the console of `pamacro run` by this package's name."""

from pamacro.pipeline.console import LogHandler

__all__ = ["LogHandler"]

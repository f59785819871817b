"""The entry point of every rule."""

from pamacro.pipeline.job import run

run(snakemake)  # type: ignore[name-defined]  # noqa: F821

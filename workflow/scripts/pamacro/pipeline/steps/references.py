"""The reference files that the user does not bring: downloads, and the simulated cohort's."""

from pathlib import Path
from typing import Any


def simulate(bim: Path, truth: Path, seed: int) -> dict[str, Any]:
    import pandas as pd

    from pamacro.results import read_table
    from pamacro.simulation.references import reference_files

    snps = pd.read_csv(bim, sep=r"\s+", names=["chromosome", "id", "cm", "position", "counted", "other"])
    planted = read_table(truth).query("view == 'snp' and role == 'disease'")["feature"]
    return reference_files(snps, snps[snps["id"].isin(planted)], seed)


def download(name: str, url: str, file: Path) -> None:
    from pamacro.io.references import web

    web.download(name, url, file)

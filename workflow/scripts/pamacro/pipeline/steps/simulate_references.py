"""Writes the reference files of the simulated cohort."""

from pathlib import Path

import numpy as np
import pandas as pd

from pamacro.results import read_table
from pamacro.simulation.references import catalog, gene_list, write_brainspan, write_gene_sets, write_gtex

LINKED_BASES = 25_000


def run(
    bim: Path,
    truth: Path,
    seed: int,
    genes: Path,
    gwas_catalog: Path,
    gtex: Path,
    brainspan: Path,
    gene_sets: Path,
) -> None:
    rng = np.random.default_rng(seed)
    snps = pd.read_csv(bim, sep=r"\s+", names=["chromosome", "id", "cm", "position", "counted", "other"])
    planted = read_table(truth).query("view == 'snp' and role == 'disease'")["feature"]
    loci = snps[snps["id"].isin(planted)]

    def linked(chromosome: pd.Series, position: pd.Series) -> np.ndarray:
        same = chromosome.to_numpy()[:, None] == loci["chromosome"].to_numpy()
        return (same & (abs(position.to_numpy()[:, None] - loci["position"].to_numpy()) < LINKED_BASES)).any(
            1
        )

    listed = gene_list(snps, rng)
    listed.to_csv(genes, sep=" ", header=False, index=False)
    catalog(snps, linked(snps["chromosome"], snps["position"]), rng).to_csv(
        gwas_catalog, sep="\t", index=False
    )
    names, causal = listed["gene"].to_numpy(str), linked(listed["chromosome"], listed["start"])
    write_gtex(names, causal, rng, gtex)
    write_brainspan(names, rng, brainspan)
    write_gene_sets(names, causal, rng, gene_sets)

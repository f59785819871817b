"""The field's reference programs, as the tests and benchmarks call them."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

SUSIE = """
library(susieR)
for (file in commandArgs(TRUE)) {
    data <- as.matrix(read.table(file))
    fit <- susie(data[, -1], data[, 1], L = 10)
    set <- rep(0, length(fit$pip))
    for (k in seq_along(fit$sets$cs)) set[fit$sets$cs[[k]]] <- k
    write.table(cbind(fit$pip, set), paste0(file, ".out"), row.names = FALSE, col.names = FALSE)
}
"""


def with_trait(prefix: Path, trait: np.ndarray, folder: Path) -> Path:
    """The same fileset in `folder`, with the trait in its .fam."""
    for end in (".bed", ".bim"):
        (folder / f"study{end}").symlink_to(prefix.with_suffix(end))
    fam = pd.read_csv(prefix.with_suffix(".fam"), sep=r"\s+", header=None, dtype=str)
    fam[5] = trait
    fam.to_csv(folder / "study.fam", sep=" ", header=False, index=False, na_rep="-9")
    return folder / "study"


def gemma(folder: Path, related: list[str], tested: list[str]) -> pd.DataFrame:
    """The kinship step and the Wald tests, on the fileset of `with_trait`."""
    for step in (["-gk", "2", *related], ["-k", "output/run.sXX.txt", "-lmm", "1", *tested]):
        subprocess.run(
            ["gemma", "-bfile", "study", "-o", "run", *step], cwd=folder, check=True, capture_output=True
        )
    return pd.read_csv(folder / "output" / "run.assoc.txt", sep="\t")


def gemma_loco(prefix: Path, trait: np.ndarray, chromosomes: list[str], folder: Path) -> pd.DataFrame:
    bim = pd.read_csv(
        with_trait(prefix, trait, folder).with_suffix(".bim"), sep=r"\s+", header=None, dtype=str
    )
    parts = []
    for chromosome in chromosomes:
        for name, chosen in {"own": bim[0] == chromosome, "others": bim[0] != chromosome}.items():
            bim[1][chosen].to_csv(folder / name, header=False, index=False)
        parts.append(gemma(folder, ["-snps", "others"], ["-snps", "own"]))
    return pd.concat(parts, ignore_index=True)


def susie_r(regions: list[tuple[np.ndarray, np.ndarray]], folder: Path) -> list[tuple[np.ndarray, list[set]]]:
    """For each subjects × SNPs matrix and trait: the inclusion probabilities and the credible sets."""
    files = [folder / f"region_{number}" for number in range(len(regions))]
    for file, (x, y) in zip(files, regions, strict=True):
        np.savetxt(file, np.c_[y, x], "%.6g")
    (folder / "susie.R").write_text(SUSIE)
    subprocess.run(["Rscript", folder / "susie.R", *files], check=True, capture_output=True)
    found = (np.loadtxt(f"{file}.out").T for file in files)
    return [(pip, [set(np.flatnonzero(sets == k)) for k in np.unique(sets[sets > 0])]) for pip, sets in found]

"""One fit against cca-zoo, PMA and DIABLO, and the scan against plink2: python benchmarks/peers.py

Needs `plink2` and `micromamba` on PATH. Each peer is installed once, under --environments.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import measured, median_seconds, print_header, print_row
from threadpoolctl import threadpool_limits

from pamacro import Cohort, PaMACRO
from pamacro.data.genotypes import Genotypes, StandardSnps
from pamacro.simulation.cohort import simulate, standardise
from pamacro.simulation.genome import simulate_genome
from pamacro.simulation.recipe import Recipe

SEEDS = range(9001, 9011)
# The peers get standardised matrices, time only their fit, and keep about as many features as Pa-MACRO does.
R_HARNESS = """
options(rgl.useNULL = TRUE)
suppressMessages(for (package in strsplit("%s", " ")[[1]]) library(package, character.only = TRUE))
read <- function(name) {
  x <- matrix(readBin(file.path(commandArgs(TRUE), name), "double", 1e7), nrow = 195, byrow = TRUE)
  dimnames(x) <- list(paste0("s", 1:195), paste0(name, seq_len(ncol(x)))); x
}
views <- lapply(c(x = "x", c = "c", y = "y"), read); d <- factor(read("d"))
fit <- function() suppressMessages(suppressWarnings(%s))
invisible(fit()); cat(median(replicate(3, system.time(fit())[["elapsed"]])))
"""
ZOO = """
import sys, numpy as np
sys.path.insert(0, sys.argv[1])
from cca_zoo.sparse import PMDCCA
from harness import median_seconds
views = [np.fromfile(f"{sys.argv[2]}/{name}").reshape(195, -1) for name in "xcy"]
bounds = [bound / view.shape[1] ** 0.5 for bound, view in zip((4, 3, 5), views)]
print(median_seconds(lambda: PMDCCA(l1_bound=bounds, random_state=0).fit(views)))
"""
R_PEERS = {
    "pma": (
        "PMA::MultiCCA",
        "PMA",
        "MultiCCA(views, penalty = c(4, 3, 5), standardize = FALSE, trace = FALSE)",
    ),
    "mixomics": (
        "mixOmics DIABLO",
        "dplyr mixOmics",
        "block.splsda(views, d, ncomp = 1, keepX = list(x = 20, c = 15, y = 40), scale = FALSE)",
    ),
}


def peer_commands(home):
    """Each peer's command, which takes a folder of views and prints seconds."""
    if not (home / "zoo").exists():
        subprocess.run([sys.executable, "-m", "venv", home / "zoo"], check=True)
        subprocess.run([home / "zoo/bin/pip", "install", "-q", "cca-zoo==4.0.1"], check=True)
    commands = {"cca-zoo PMDCCA": [home / "zoo/bin/python", "-c", ZOO, Path(__file__).parent]}
    for folder, (name, packages, call) in R_PEERS.items():
        if not (home / folder).exists():
            wanted = [f"r-{package.lower()}" for package in packages.split()]
            subprocess.run(
                ["micromamba", "create", "-qy", "-p", home / folder, "-c", "conda-forge", *wanted], check=True
            )
        script = home / f"{folder}.R"
        script.write_text(R_HARNESS % (packages, call))
        commands[name] = [home / folder / "bin/Rscript", script]
    return commands


def time_fits(seed, commands, folder):
    study = simulate(Recipe(subjects=195), seed).study
    cohort, [other] = study.cohort, study.unlabelled
    x, x_other = (np.ascontiguousarray(c.genotypes.dosages(np.arange(10_000))) for c in (cohort, other))
    tables = [table.values for table in (*cohort.views.values(), cohort.scores)]
    for name, view in {"x": x, "c": tables[0], "y": tables[1], "d": 1.0 * cohort.diagnosis}.items():
        np.ascontiguousarray(view if name == "d" else standardise(view)).tofile(folder / name)
    return {
        "Pa-MACRO, all five terms, with 300 unlabelled subjects": median_seconds(
            lambda: PaMACRO().fit(
                Cohort(x, *tables, cohort.diagnosis), Cohort(x_other, other.views["protein"].values)
            )
        ),
        "Pa-MACRO, the peers' subjects only": median_seconds(
            lambda: PaMACRO().fit(Cohort(x, *tables, cohort.diagnosis))
        ),
        **{name: float(measured(*command, folder)[0]) for name, command in commands.items()},
    }


def compare_fits(commands, folder):
    runs = [time_fits(seed, commands, folder) for seed in SEEDS]
    seconds = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    print_header("One fit, one thread", "Seconds", "Speed against the fastest peer")
    for name, value in seconds.items():
        print_row(name, f"{value:.3f}", f"{min(seconds[peer] for peer in commands) / value:.2f}×")


def compare_scans(folder, subjects=2000, snps=200_000, sides=19):
    rng = np.random.default_rng(SEEDS[0])
    genotypes, variants = simulate_genome(subjects, snps, 22, rng)
    stored, weights = genotypes.stored.copy(), rng.standard_normal((subjects, sides))
    gaps = rng.integers(stored.size, size=subjects * snps // 100)  # 1% of the calls go missing
    shifts = (2 * rng.integers(4, size=len(gaps))).astype(np.uint8)
    stored.ravel()[gaps] = stored.ravel()[gaps] & ~(3 << shifts) | 1 << shifts
    (folder / "g.bed").write_bytes(b"\x6c\x1b\x01" + stored.tobytes())
    bim = (variants.chromosome, variants.id, 0, variants.position, variants.counted, variants.other)
    ids = np.arange(1, subjects + 1)
    for name, columns in {
        "g.bim": bim,
        "g.fam": (ids, ids, 0, 0, 0, -9),
        "sides": (ids, ids, *weights.T),
    }.items():
        pd.DataFrame(dict(enumerate(columns))).to_csv(folder / name, sep="\t", header=False, index=False)

    def ours(threads):
        """From the .bed file to the scores, with the allele frequencies that fill the gaps."""
        mapped = Genotypes(
            np.memmap(folder / "g.bed", mode="r", offset=3, shape=stored.shape), np.arange(subjects)
        )
        mean = mapped.moments(mapped.counts(threads))[0]
        centred = StandardSnps(mapped, mean, np.full(snps, float(subjects)), ids).covariances(
            weights, threads
        )
        return centred, mean

    print_header("Scan threads", "pamacro, s", "plink2, s", "Ratio", "Largest difference / RMS score")
    for threads in (1, 2):
        command = [
            "plink2",
            "--bfile",
            folder / "g",
            "--variant-score",
            folder / "sides",
            "bin4",
            "single-prec",
        ]
        command += ["--threads", str(threads), "--out", folder / "out", "--silent"]
        theirs = median_seconds(lambda command=command: subprocess.run(command, check=True))
        own, (centred, mean) = median_seconds(lambda threads=threads: ours(threads)), ours(threads)
        expected = np.fromfile(folder / "out.vscore.bin", np.float32).reshape(snps, sides)
        error = np.abs(centred + np.outer(mean, weights.sum(axis=0)) - expected).max() / expected.std()
        print_row(threads, f"{own:.3f}", f"{theirs:.3f}", f"{theirs / own:.1f}×", f"{error:.0e}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--environments", type=Path, default=Path.home() / ".cache" / "pamacro-peers")
    environments = parser.parse_args().environments
    environments.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("error")  # an unconverged or empty fit must not be timed
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        compare_fits(peer_commands(environments), Path(scratch))
        compare_scans(Path(scratch))

"""The mixed-model scan against GEMMA and BOLT-LMM.

Usage: python benchmarks/mixed_model.py [agreement] [mice] [biobank]
Needs `gemma`, `bolt` and PAMACRO_TEST_DATA. Every program runs as a command on two threads, from a PLINK
fileset to a file of statistics, for one trait.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import measured, median_seconds, print_header, print_row
from references import gemma_loco, with_trait
from threadpoolctl import threadpool_limits

from pamacro import Cohort
from pamacro.association.kinship import MARKERS
from pamacro.association.reml import fit_model
from pamacro.association.scan import scan_genome
from pamacro.association.tails import p_values
from pamacro.biomarkers.context import Context
from pamacro.io.genotypes.plink import MAGIC, read_genotypes

THREADS = 2
BIOBANK = 20_000, 100_000


def scan(prefix):
    """As the rule `test_biomarkers` scans an outcome."""
    genotypes, variants, _ = read_genotypes(prefix)
    trait = pd.read_csv(f"{prefix}.fam", sep=" ", header=None, na_values=["-9"])[5].to_numpy()
    context = Context.of(Cohort(genotypes, scores=trait, variants=variants), threads=THREADS)
    model = fit_model(context.effects, context.basis, trait[None])
    found = scan_genome(model, context.snps, THREADS).associations[0]
    table = {"rs": variants.id, "effect": found.effect, "error": found.standard_error, "p": p_values(found.z)}
    pd.DataFrame(table).to_csv(f"{prefix}.ours", index=False)


def mice_and_hdl():
    prefix = Path(os.environ["PAMACRO_TEST_DATA"], "data", "hs_mice", "genotypes").resolve()
    outcomes = pd.read_csv(prefix.with_name("outcomes.tsv"), sep="\t", index_col=0)
    return prefix, outcomes["HDL"][read_genotypes(prefix)[2]].to_numpy()


def agreement(folder):
    theirs = gemma_loco(*mice_and_hdl(), [str(number) for number in range(1, 20)], folder)
    scan(folder / "study")
    both = theirs.merge(pd.read_csv(folder / "study.ours"))
    print_header("SNPs", "r of −log₁₀ p", "r of effects", "Slope of effects", "Apoa2, ours", "Apoa2, GEMMA")
    print_row(
        len(both),
        f"{np.corrcoef(np.log(both['p']), np.log(both['p_wald']))[0, 1]:.4f}",
        f"{both['effect'].corr(both['beta']):.4f}",
        f"{np.polyfit(both['beta'], both['effect'], 1)[0]:.3f}",
        *(f"{p:.1e}" for p in both.set_index("rs").loc["rs13476237", ["p", "p_wald"]]),
    )


def write_biobank(folder):
    """Half of the trait's variance comes from 1,000 SNPs."""
    from pamacro.simulation.genome import simulate_genome

    rng = np.random.default_rng(9001)
    genotypes, variants = simulate_genome(*BIOBANK, 22, rng)
    genetic = genotypes.dosages(rng.choice(BIOBANK[1], 1000, replace=False)) @ rng.standard_normal(1000)
    trait, ids = genetic / genetic.std() + rng.standard_normal(len(genetic)), np.arange(len(genetic))
    Path(folder, "study.bed").write_bytes(MAGIC + genotypes.stored.tobytes())
    bim = (variants.chromosome, variants.id, 0, variants.position, variants.counted, variants.other)
    for end, columns in {"bim": bim, "fam": (ids, ids, 0, 0, 0, trait)}.items():
        pd.DataFrame(dict(enumerate(columns))).to_csv(
            f"{folder}/study.{end}", sep=" ", header=False, index=False
        )


def race(folder, programs, repeats):
    """BOLT-LMM gets our markers for its kinship, and a plain BLAS under its own threads, its best."""
    study, shell = folder / "study", f"cd {folder} && export OPENBLAS_NUM_THREADS={THREADS} && "
    snps = pd.read_csv(f"{study}.bim", sep=r"\s+", header=None)[1]
    snps[:: -(-len(snps) // MARKERS)].to_csv(folder / "markers", header=False, index=False)
    fam = pd.read_csv(f"{study}.fam", sep=" ", header=None)[[0, 1, 5]].set_axis(
        ["FID", "IID", "trait"], axis=1
    )
    fam.to_csv(folder / "trait", sep=" ", index=False, na_rep="NA")
    commands = {
        "pamacro": f"{sys.executable} {Path(__file__).resolve()} scan study",
        "GEMMA": "gemma -bfile study -gk 2 -o run && gemma -bfile study -k output/run.sXX.txt -lmm 1 -o run",
        "BOLT-LMM": "OPENBLAS_NUM_THREADS=1 bolt --bfile=study --phenoFile=trait --phenoCol=trait "
        f"--lmmInfOnly --modelSnps=markers --numThreads={THREADS} --statsFile=study.bolt",
    }
    runs = [
        {name: measured("sh", "-c", f"{shell}({commands[name]}) 2>&1")[1:] for name in programs}
        for _ in range(repeats)
    ]
    seconds = {name: statistics.median(run[name][0] for run in runs) for name in programs}
    both = pd.read_csv(f"{study}.ours").merge(
        pd.read_csv(f"{study}.bolt", sep="\t"), left_on="rs", right_on="SNP"
    )
    print_header(f"{len(fam):,} × {len(snps):,}", "Seconds", "Peak GB", "Times ours")
    for name in programs:
        print_row(
            name,
            f"{seconds[name]:.1f}",
            f"{runs[-1][name][1]:.2f}",
            f"{seconds[name] / seconds['pamacro']:.1f}",
        )
    print(f"r of effects with BOLT-LMM's: {both['effect'].corr(both['BETA']):.4f}")


def mice(folder):
    with_trait(*mice_and_hdl(), folder)
    race(folder, ["pamacro", "GEMMA", "BOLT-LMM"], 3)
    with threadpool_limits(THREADS):
        print(f"Ours in a process that has started: {median_seconds(lambda: scan(folder / 'study')):.2f} s")


def biobank(folder):
    measured(sys.executable, __file__, "write", folder)
    race(folder, ["pamacro", "BOLT-LMM"], 1)


if __name__ == "__main__":
    if worker := {"scan": scan, "write": write_biobank}.get("".join(sys.argv[1:2])):
        worker(sys.argv[2])
    else:
        for name in sys.argv[1:] or ("agreement", "mice", "biobank"):
            with tempfile.TemporaryDirectory() as folder:
                {"agreement": agreement, "mice": mice, "biobank": biobank}[name](Path(folder))

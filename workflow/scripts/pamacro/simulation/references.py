"""Reference files for a simulated genome, in the real files' layouts. Every name in them is invented."""

import io
import zipfile

import numpy as np
import pandas as pd

from pamacro.features import Array

GENE_SPACING = LINKED_BASES = 25_000
DISEASE = "Simulated disease"
TRAIT_GROUPS = 6
TISSUES = [f"Simulated {kind} {number}" for kind in ("brain tissue", "organ") for number in range(1, 7)]
AGES = [
    "8 pcw",
    "12 pcw",
    "16 pcw",
    "24 pcw",
    "37 pcw",
    "4 mos",
    "1 yrs",
    "4 yrs",
    "13 yrs",
    "21 yrs",
    "40 yrs",
]
DONORS = 3  # samples of each age


def gene_list(snps: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """One gene in each stretch of the genome that holds a SNP, beginning at its first SNP."""
    genes = snps.groupby(["chromosome", snps["position"] // GENE_SPACING], sort=False).head(1)
    return genes[["chromosome"]].assign(
        start=genes["position"],
        end=genes["position"] + rng.integers(8_000, 20_000, len(genes)),
        gene=[f"SIMGENE{number}" for number in range(1, len(genes) + 1)],
    )


def catalog(snps: pd.DataFrame, linked: Array, rng: np.random.Generator) -> pd.DataFrame:
    """Many traits, the disease first, for each SNP that is `linked` to it, and one for some other SNPs."""
    rows = []
    for snp in snps[linked].itertuples():
        rows.append((snp.id, snp.counted, 0, rng.uniform(25, 60)))
        rows += [(snp.id, snp.counted, t, 5 + rng.exponential(6)) for t in rng.permutation(59)[:20] + 1]
    for snp in snps[~linked & (rng.random(len(snps)) < 0.2)].itertuples():
        rows.append((snp.id, snp.counted, int(rng.integers(1, 60)), 5 + rng.exponential(2)))
    return pd.DataFrame(
        [
            (snp, f"{snp}-{allele}", f"Simulated trait {trait}" if trait else DISEASE,
             f"Simulated group {trait % TRAIT_GROUPS + 1}", f"{10**-strength:.0E}", round(strength, 2), "")
            for snp, allele, trait, strength in rows
        ],
        columns=["SNPS", "STRONGEST SNP-RISK ALLELE", "DISEASE/TRAIT", "MAPPED_TRAIT", "P-VALUE",
                 "PVALUE_MLOG", "PUBMEDID"],
    )  # fmt: skip


def gtex(genes: Array, causal: Array, rng: np.random.Generator) -> str:
    """The disease's genes are expressed more in the brain."""
    levels = rng.normal(2, 1, (len(genes), 1)) + rng.normal(0, 0.6, (len(genes), len(TISSUES)))
    levels += 1.5 * np.outer(causal, ["brain" in tissue for tissue in TISSUES])
    table = pd.DataFrame(np.exp(levels).round(2), columns=TISSUES)
    table.insert(0, "Name", [f"{gene}.1" for gene in genes])
    table.insert(1, "Description", genes)
    return f"#1.2\n{len(genes)}\t{len(TISSUES)}\n{table.to_csv(sep=chr(9), index=False)}"


def brainspan(genes: Array, rng: np.random.Generator) -> bytes:
    """Each gene's expression drifts with age."""
    drift = rng.normal(0, 0.3, (len(genes), len(AGES))).cumsum(axis=1) + rng.normal(2, 1, (len(genes), 1))
    levels = np.repeat(drift, DONORS, axis=1) + rng.normal(0, 0.2, (len(genes), len(AGES) * DONORS))
    rows, columns = pd.RangeIndex(1, len(genes) + 1), pd.RangeIndex(1, levels.shape[1] + 1)
    files = {
        "expression_matrix.csv": pd.DataFrame(np.exp(levels).round(2), rows).to_csv(header=False),
        "rows_metadata.csv": pd.DataFrame({"gene_symbol": genes}, rows).to_csv(index_label="row_num"),
        "columns_metadata.csv": pd.DataFrame({"age": np.repeat(AGES, DONORS)}, columns).to_csv(
            index_label="column_num"
        ),
    }
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)  # undated, so that the bytes are reproducible
    return content.getvalue()


def gene_sets(genes: Array, causal: Array, rng: np.random.Generator) -> str:
    """Random sets, and one that also holds the disease's genes."""
    sets = {
        f"Simulated condition {n}": rng.permutation(genes)[: rng.integers(10, 120)] for n in range(1, 101)
    }
    sets[DISEASE] = np.union1d(genes[causal], rng.permutation(genes)[:20])
    return "".join("\t".join([name, "simulated", *members]) + "\n" for name, members in sets.items())


def reference_files(snps: pd.DataFrame, loci: pd.DataFrame, seed: int) -> dict[str, str | bytes]:
    """The content of each file, from the rows of a .bim and those among them that bear on the disease."""

    def linked(chromosome: pd.Series, position: pd.Series) -> Array:
        same = chromosome.to_numpy()[:, None] == loci["chromosome"].to_numpy()
        near = abs(position.to_numpy()[:, None] - loci["position"].to_numpy()) < LINKED_BASES
        return (same & near).any(axis=1)

    listed = gene_list(snps, rng := np.random.default_rng(seed))
    traits = catalog(snps, linked(snps["chromosome"], snps["position"]), rng)
    names, causal = listed["gene"].to_numpy(str), linked(listed["chromosome"], listed["start"])
    return {
        "genes": listed.to_csv(sep=" ", header=False, index=False),
        "gwas_catalog": traits.to_csv(sep="\t", index=False),
        "gtex": gtex(names, causal, rng),
        "brainspan": brainspan(names, rng),
        "gene_sets": gene_sets(names, causal, rng),
    }

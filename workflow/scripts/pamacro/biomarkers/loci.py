"""Linked SNPs as one locus, and the false discovery rate counted over loci."""

import numpy as np
import pandas as pd

from pamacro.biomarkers.tails import p_values, standard_residuals, times_p
from pamacro.data.preprocessing import Design
from pamacro.evaluation.multiplicity import q_values
from pamacro.features import Array

LINKED_R2 = 0.1
# The n·r² that unlinked SNPs exceed once in 1,000. It must stay below phenotype.RELATED_Z², so that a SNP
# near a strong lead is either adjusted for it or joins it.
CHANCE = 11


def leads(design: Design, positions: Array, kb: float, pairs: Array, strength: Array) -> Array:
    """For each (SNP, column) test, the row of its locus's lead. `strength` is a test's |z|.

    Strongest first, a SNP takes the free ones within `kb` that it is linked to. Below `LINKED_R2` it still
    takes those on which it casts a shadow of z = 1: they would otherwise pass as loci of their own.
    """
    (snps, columns), lead = pairs.T, np.arange(len(pairs))
    order = np.lexsort((snps, -strength.round(6), design.snps.chromosome[snps], columns))
    home = np.c_[columns, design.snps.chromosome[snps]][order]
    for rows in np.split(order, np.flatnonzero(np.diff(home, axis=0).any(axis=1)) + 1):
        if len(rows) < 2:
            continue
        genotypes = standard_residuals(design.snps.columns(snps[rows]), design.basis).T
        position, taken = positions[snps[rows]], np.zeros(len(rows), bool)
        for at, row in enumerate(rows):
            if not taken[at]:
                taken[at] = True
                near = np.flatnonzero(~taken & (np.abs(position - position[at]) <= 1000 * kb))
                r2 = (genotypes[near] @ genotypes[at] / len(design)) ** 2
                linked = near[r2 >= max(min(LINKED_R2, 1 / max(strength[row], 1) ** 2), CHANCE / len(design))]
                lead[rows[linked]], taken[linked] = row, True
    return lead


def locus_tests(
    design: Design,
    positions: Array,
    kb: float,
    pairs: Array,
    z: Array,
    tested: int,
    priority: Array | float = 1.0,
) -> pd.DataFrame:
    """One row a pair: `index` (the SNP), `column`, `z`, `p_value`, and its locus's `locus` and `q_value`.

    A locus counts as one discovery, but every SNP as a test: otherwise one true locus would pay for several
    false ones. A p-value is divided by its `priority`, which averages 1 over all tests, to give `strength`.
    """
    strength = np.abs(times_p(z, 1 / priority))
    lead = leads(design, positions, kb, pairs, strength)
    leading, q = lead == np.arange(len(lead)), np.ones(len(lead))
    q[leading] = q_values(p_values(strength[leading]), tested)
    found = {
        "index": pairs[:, 0],
        "column": pairs[:, 1],
        "z": z,
        "p_value": p_values(z),
        "priority": priority,
    }
    locus = {"strength": strength, "locus": pairs[lead, 0], "lead": leading, "q_value": q[lead]}
    return pd.DataFrame(found | locus)

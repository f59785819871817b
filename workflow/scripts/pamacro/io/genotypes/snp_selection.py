"""The SNPs that a study starts from, and what the fold-wise filters would make of them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pamacro.data.cohort import Cohort
from pamacro.data.snp_filters import SnpFilters
from pamacro.errors import InputError, examples
from pamacro.features import NOT_AUTOSOMES, Array, Variants, chromosome_name
from pamacro.io.genotypes.plink import ID_WIDTH, shorten
from pamacro.io.notes import Notes
from pamacro.io.tables.cells import read_text


def select_snps(variants: Variants, filters: dict[str, Any], notes: Notes) -> Array:
    named = filters["extract"] or filters["regions"]
    chosen = np.full(len(variants), not named)
    if filters["extract"]:
        chosen |= _listed(variants, Path(filters["extract"]), notes)
    for region in filters["regions"]:
        chosen |= _inside(variants, str(region))
    notes.add("dropped", (~chosen).sum(), "SNPs", "outside `extract` and `regions`")
    sexed = chosen & np.isin(variants.chromosome, NOT_AUTOSOMES)
    if filters["autosomes_only"] or (filters["autosomes_only"] is None and not named):
        notes.add("dropped", sexed.sum(), "SNPs", "not on an autosome: see `autosomes_only`")
        return np.flatnonzero(chosen & ~sexed)
    notes.add("warning", sexed.sum(), "SNPs", "on X, Y, XY or MT: adjust for sex, or set `autosomes_only`")
    return np.flatnonzero(chosen)


def _listed(variants: Variants, file: Path, notes: Notes) -> Array:
    listed = pd.Index(shorten(pd.Series(read_text(file).split(), dtype=str), ID_WIDTH)).unique()
    ids = pd.Series(variants.id)
    plain = ids.str.replace(r"@.*", "", regex=True)  # as the .bim has an id that it repeats
    if not (found := ids.isin(listed) | plain.isin(listed)).any():
        raise InputError(
            f"{file.name} lists none of the genotyped SNPs: {examples(listed[:5])} against "
            f"{examples(variants.id[:5])}. Use the ids of the .bim, or give `regions`."
        )
    notes.add(
        "note", (~listed.isin(ids) & ~listed.isin(plain)).sum(), "SNPs", f"in {file.name} but not genotyped"
    )
    return found.to_numpy()


def _inside(variants: Variants, region: str) -> Array:
    parts = re.fullmatch(r"(\w+)(?::(\d+)[-–](\d+))?", re.sub(r"[,\s]", "", region))
    if not parts:
        raise InputError(f"config: genotype_filters.regions: write {region!r} as 19 or 19:44400000-46500000.")
    inside = np.isin(variants.chromosome, [chromosome_name(parts[1], human) for human in (True, False)])
    if parts[2]:
        inside &= (variants.position >= int(parts[2])) & (variants.position <= int(parts[3]))
    if not inside.any():
        raise InputError(
            f"config: genotype_filters.regions: no SNP lies in {region}. Check the genome build."
        )
    return inside


def note_filters(cohort: Cohort, notes: Notes) -> None:
    """What the filters drop on all labelled subjects, in PLINK's order. Each fold applies them anew."""
    counts = cohort.genotypes.counts()
    sample = cohort.genotypes.dosages(np.arange(0, len(counts), len(counts) // 1000 + 1))
    poor = (np.isnan(sample).mean(axis=1) > 0.5).sum()
    notes.add("warning", poor, "subjects", "labelled, but most of their calls are missing")
    left = np.ones(len(counts), bool)
    reasons = {
        "max_missing": "a share of missing calls above",
        "min_hwe_p": "Hardy–Weinberg P below",
        "min_maf": "minor allele frequency below",
    }
    for name, reason in reasons.items():
        limit = getattr(cohort.snp_filters, name)
        passing = replace(SnpFilters(), **{name: limit}).passes(counts)
        notes.add("dropped", (left & ~passing).sum(), "SNPs", f"{reason} {limit:g}")
        left &= passing
    constant = np.count_nonzero(counts[:, :3], axis=1) < 2
    notes.add("dropped", (left & constant).sum(), "SNPs", "the same in every subject")
    if not (left := left & ~constant).any():
        raise InputError(f"none of the {len(counts):,} SNPs passes `genotype_filters`. Loosen them.")
    notes.add(
        "kept", left.sum(), "SNPs", "on all labelled subjects; each fold filters on its training subjects"
    )

"""A second cohort's genotypes in the terms of the first: its SNPs, their order and the counted alleles."""

import numpy as np
import pandas as pd

from pamacro.data.genotypes import Genotypes
from pamacro.data.relatives import DUPLICATE, markers_of, related_pairs
from pamacro.errors import InputError, examples
from pamacro.features import Array, Variants
from pamacro.io.notes import Notes

COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A"}
UNSEEN = ("0", ".")  # PLINK's name for an allele that nobody in the file carries


def match_snps(target: Variants, source: Variants, place: str, notes: Notes) -> tuple[Array, Array]:
    """Each target SNP's index in `source`, or -1, and whether its alleles are swapped there."""
    by_id = pd.Index(source.id).get_indexer(target.id)
    by_place = by_id if (by_id >= 0).all() else _by_place(target, source)
    use_places = (by_place >= 0).sum() > (by_id >= 0).sum()
    snps = np.where(by_id >= 0, by_id, by_place) if use_places else by_id
    found = snps >= 0
    a, b = _upper(target.counted), _upper(target.other)
    c, d = _upper(source.counted[snps]), _upper(source.other[snps])
    same, swapped = _agree(a, b, c, d), _agree(a, b, d, c)
    c, d = _complement(c), _complement(d)
    turned = found & ~same & ~swapped & (_agree(a, b, c, d) | _agree(a, b, d, c))
    # An A/T or C/G SNP looks the same from the other strand. It is trusted only if no other SNP is turned.
    ambiguous = found & (same | swapped) & (_complement(a) == b) & turned.any()
    usable = found & (same | swapped | turned) & ~ambiguous
    flip = usable & np.where(turned, ~_agree(a, b, c, d), ~same)
    if not usable.any():
        raise InputError(
            f"{place} shares no SNP with the labelled cohort, by id or position, with the same alleles: "
            f"{examples(source.id[:5])} against {examples(target.id[:5])}. Bring both to one genome build."
        )
    notes.add("dropped", (~found).sum(), "SNPs", "not in this cohort, so missing in it")
    notes.add("dropped", ambiguous.sum(), "SNPs", "A/T or C/G, and the cohorts differ in strand")
    notes.add(
        "dropped", (found & ~usable & ~ambiguous).sum(), "SNPs", "other alleles than the labelled cohort's"
    )
    notes.add("changed", turned.sum(), "SNPs", "read from the other strand")
    notes.add("changed", flip.sum(), "SNPs", "counted by the labelled cohort's allele")
    notes.add(
        "kept", usable.sum(), "SNPs", f"matched by {'id or position' if use_places else 'id'} and alleles"
    )
    return np.where(usable, snps, -1), flip


def _by_place(target: Variants, source: Variants) -> Array:
    """Only places that hold one SNP can be matched."""
    ours, theirs = (pd.MultiIndex.from_arrays([v.chromosome, v.position]) for v in (target, source))
    single = np.flatnonzero(
        ~theirs.duplicated(keep=False) & (source.position > 0) & (source.chromosome != "0")
    )
    return np.append(single, -1)[theirs[single].get_indexer(ours)]


def _upper(alleles: Array) -> Array:
    names, codes = np.unique(alleles, return_inverse=True)
    return np.char.upper(names)[codes]


def _complement(alleles: Array) -> Array:
    return np.select([alleles == base for base in COMPLEMENT], list(COMPLEMENT.values()), alleles)


def _agree(a: Array, b: Array, c: Array, d: Array) -> Array:
    """a is c and b is d. One of the two may be unseen on either side."""
    first, second = np.isin(a, UNSEEN) | np.isin(c, UNSEEN), np.isin(b, UNSEEN) | np.isin(d, UNSEEN)
    return ((a == c) & ~first & ((b == d) | second)) | ((b == d) & ~second & first)


def same_people(labelled: Genotypes, other: Genotypes, variants: Variants, notes: Notes) -> Array:
    """Which subjects of `other` have the genotypes of a labelled subject, whatever their ids."""
    markers = markers_of(labelled, variants, other.counts()[:, 3] <= 0.1 * len(other.rows))
    if not len(markers):
        notes.add("note", len(other.rows), "subjects", "compared with the labelled by id alone: too few SNPs")
    pairs, kinship = related_pairs([labelled, other], markers)
    twins = pairs[(kinship > DUPLICATE) & (pairs[:, 0] < len(labelled.rows)), 1]
    return np.isin(len(labelled.rows) + np.arange(len(other.rows)), twins)

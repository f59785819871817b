"""Simulated genotypes in blocks of linkage disequilibrium."""

import numpy as np

from pamacro.data.genotypes import Genotypes
from pamacro.features import Array, Variants

BLOCK = 10  # SNPs in an LD block
SWITCH = 0.12  # chance that a haplotype draws afresh between neighbouring SNPs: r² is about 0.6 at one step
CHUNK = 2000


def simulate_genome(
    subjects: int, snps: int, chromosomes: int, rng: np.random.Generator
) -> tuple[Genotypes, Variants]:
    """Chromosomes shrink as human ones do. SNPs are 5 kb apart in a block, and blocks start 250 kb apart."""
    blocks = -(-snps // BLOCK)
    lengths = np.cumsum(np.linspace(5, 1, chromosomes))
    block_home = np.searchsorted(lengths / lengths[-1], (np.arange(blocks) + 0.5) / blocks)
    chromosome = np.repeat(block_home, BLOCK)[:snps]
    within = np.arange(snps) - np.searchsorted(chromosome, chromosome)
    position = 100_000 + within // BLOCK * 250_000 + within % BLOCK * 5_000
    names = (chromosome + 1).astype("U2")
    ids = np.char.add(np.char.add("sim", names), np.char.add("_", (within + 1).astype(f"U{len(str(snps))}")))
    stored = np.empty((snps, (subjects + 3) // 4), np.uint8)
    for start in range(0, snps, CHUNK):
        size = min(CHUNK, snps - start)
        stored[start : start + size] = Genotypes.from_dosages(_dosages(subjects, size, rng)).stored
    counted, other = np.array([["A", "G"], ["C", "T"], ["A", "C"], ["G", "T"]])[rng.integers(4, size=snps)].T
    return Genotypes(stored, np.arange(subjects)), Variants(ids, names, position, counted, other)


def _dosages(subjects: int, snps: int, rng: np.random.Generator) -> Array:
    """A haplotype carries the allele where its draw lies below the frequency, and mostly keeps its draw."""
    blocks = -(-snps // BLOCK)
    frequency = np.clip(rng.uniform(0.1, 0.45, blocks) * rng.uniform(0.8, 1.2, (BLOCK, blocks)), 0.05, 0.5)
    dosages = np.empty((subjects, blocks, BLOCK), np.int8)
    draws = rng.random((2, subjects, blocks), np.float32)
    for step in range(BLOCK):
        chance = rng.random(draws.shape, np.float32)
        draws = np.where(chance < SWITCH, chance / np.float32(SWITCH), draws)
        carried = (draws < frequency[step].astype(np.float32)).view(np.int8)
        dosages[:, :, step] = carried[0] + carried[1]
    return dosages.reshape(subjects, -1)[:, :snps]

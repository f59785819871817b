"""Gene coordinates, and the genes near a place on the genome."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from pamacro.errors import InputError
from pamacro.features import Array, Variants, chromosome_name

GeneSets = dict[tuple[str, str], set[str]]  # by name and description
# APOE's start on chromosome 19. Builds put it 500 kb or more apart, so it tells them apart.
APOE_START = {"hg18": 50_100_878, "hg19": 45_409_038, "hg38": 44_905_754}
BUILD_ALIASES = {"ncbi36": "hg18", "grch37": "hg19", "grch38": "hg38"}
NEAR_APOE = ("APOE", "ENSG00000130203", "rs429358", "rs7412", "rs4420638", "rs2075650", "rs405509")


@dataclass(frozen=True)
class Genes:
    table: pd.DataFrame  # chromosome, start, end, gene; a gene may have several rows

    def covers(self, chromosome: str) -> bool:
        return bool((self.table["chromosome"] == chromosome_name(chromosome)).any())

    def near(
        self, chromosome: str, start: int, end: int, window: int, centre: int | None = None
    ) -> pd.DataFrame:
        """Genes within `window` bases of an interval, by distance from `centre`, or from its start."""
        centre = start if centre is None else centre
        genes = self.table
        close = genes[
            (genes["end"].to_numpy() >= start - window) & (genes["start"].to_numpy() <= end + window)
        ]
        close = close[close["chromosome"] == chromosome_name(chromosome)]
        distance = np.maximum(np.maximum(close["start"] - centre, centre - close["end"]), 0)
        found = close[["gene", "start", "end"]].assign(distance=distance)
        return found.sort_values(["distance", "gene"]).drop_duplicates("gene", ignore_index=True)

    def near_any(self, chromosomes: Array, positions: Array, window: int) -> set[str]:
        """The genes within `window` bases of at least one of many SNPs."""
        found: set[str] = set()
        for chromosome, places in pd.Series(positions).groupby(chromosomes):
            genes = self.table[self.table["chromosome"] == chromosome_name(chromosome)]
            ordered = np.sort(places)
            first = np.searchsorted(ordered, genes["start"] - window)
            found.update(genes["gene"][np.searchsorted(ordered, genes["end"] + window, "right") > first])
        return found

    def check_build(self, variants: Variants, build: str) -> None:
        """Refuses a gene list or genotypes that put the APOE locus where another human build has it."""
        stated = BUILD_ALIASES.get(build.lower(), build.lower())
        genes, snps = self.table[self.table["gene"].isin(NEAR_APOE)], np.isin(variants.id, NEAR_APOE)
        landmarks = {
            "gene list": zip(genes["gene"], genes["start"], strict=True),
            "genotypes": zip(variants.id[snps], variants.position[snps], strict=True),
        }
        for source, places in landmarks.items() if stated in APOE_START else ():
            for (name, position), (actual, start) in product(places, APOE_START.items()):
                if actual != stated and abs(position - start) < 100_000:
                    raise InputError(
                        f"references.build is {build}, but {name} lies at {position} in the {source}, as in "
                        f"{actual}. State the genotypes' build, and give a gene list of that build"
                    )

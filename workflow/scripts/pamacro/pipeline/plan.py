"""From the size of the inputs to jobs, memory and time, without reading the data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pamacro.config.resolve import genotype_prefixes, input_files
from pamacro.errors import InputError

T = TypeVar("T")
JOB_SECONDS = 180  # what `auto` aims at: long enough for a cluster's scheduler, short enough to lose
THREADED_BYTES = 50e6  # of packed genotypes, above which a scan gains from threads
BYTES_PER_CELL = {".gz": 3, ".xlsx": 5, ".parquet": 4}  # and 6 in plain text; low, to err towards more memory


def chunks(items: Sequence[T], count: int) -> dict[str, list[T]]:
    """At most `count` consecutive, even chunks, named from 1."""
    count = min(count, len(items))
    return {
        str(k + 1): list(items[k * len(items) // count : (k + 1) * len(items) // count]) for k in range(count)
    }


@dataclass(frozen=True)
class Plan:
    config: dict[str, Any]
    subjects: int  # genotyped, labelled or not
    snps: int
    cells: float  # of all tables together

    @staticmethod
    def of(config: dict[str, Any], entry: str) -> "Plan":
        if config["simulated"]:
            recipe = config["simulation"]
            subjects, snps = recipe["subjects"] + recipe["unlabelled"], recipe["snps"]
            if recipe.get("genotypes"):
                subjects, snps = _genotype_shape([recipe["genotypes"]])
            return Plan(config, subjects, snps, subjects * (recipe["proteins"] + recipe["regions"]))
        files = [Path(file) for file in input_files(config, entry)]
        tables = [file for file in files if file.suffix not in (".bed", ".bim", ".fam") and file.is_file()]
        cells = sum(table.stat().st_size / BYTES_PER_CELL.get(table.suffix, 6) for table in tables)
        return Plan(config, *_genotype_shape(genotype_prefixes(config)), cells)

    @property
    def packed_bytes(self) -> float:
        return self.subjects * self.snps / 4

    @cached_property
    def folds(self) -> list[str]:
        cv = self.config["cv"]
        return ["all", *(f"{r + 1}-{f + 1}" for r in range(cv["repeats"]) for f in range(cv["outer"]))]

    @cached_property
    def points(self) -> int:
        grid = self.config["tuning"]["grid"]
        return (
            math.prod(map(len, grid.values())) if isinstance(grid, dict) else self.config["tuning"]["points"]
        )

    @cached_property
    def splits(self) -> list[tuple[str, int]]:
        return [(fold, inner) for fold in self.folds for inner in range(self.config["cv"]["inner"])]

    @property
    def fit_seconds(self) -> float:
        """One fit of many on one core: a fixed part, three scans, and the tables."""
        return 0.015 + 2.2e-9 * self.packed_bytes + 1e-7 * self.cells

    @property
    def tuning_seconds(self) -> float:
        return len(self.splits) * self.points * self.fit_seconds

    def _count(self, axis: str, automatic: float) -> int:
        asked = self.config["jobs"][axis]
        if asked == "each":
            return len(self.splits)
        return asked if isinstance(asked, int) else max(2, math.ceil(automatic))

    @cached_property
    def packs(self) -> dict[str, list[tuple[str, int]]]:
        """Inner folds, as (outer fold, inner number), by job. Those of one outer fold stay together."""
        return chunks(self.splits, self._count("folds", self.tuning_seconds / (8 * JOB_SECONDS)))

    @cached_property
    def grid_chunks(self) -> dict[str, list[int]]:
        jobs = self.tuning_seconds / JOB_SECONDS / len(self.packs)
        return chunks(range(self.points), self._count("grid_chunks", math.sqrt(jobs / 2)))

    @cached_property
    def partitions(self) -> int:
        if self.config["jobs"]["partitions"] == "chromosome":
            return self._chromosomes()
        jobs = self.tuning_seconds / JOB_SECONDS / len(self.packs) / len(self.grid_chunks) / self.rounds
        return min(
            self._count("partitions", jobs), 22 if self.config["jobs"]["partitions"] == "auto" else 999
        )

    @property
    def rounds(self) -> int:
        asked = self.config["jobs"]["rounds"]
        return asked if isinstance(asked, int) else 3 if self.tuning_seconds > 40 * JOB_SECONDS else 1

    @cached_property
    def fold_batches(self) -> dict[str, list[str]]:
        """Outer folds by job, for the refits and for every other method."""
        return chunks(self.folds, self._count("folds", self.tuning_seconds / JOB_SECONDS))

    def resample_jobs(self, resamples: int) -> int:
        return min(resamples, max(2, math.ceil(resamples * 3 * self.fit_seconds / JOB_SECONDS)))

    def threads(self, kind: str) -> int:
        return 2 if kind in ("fit", "resample") and self.packed_bytes > THREADED_BYTES else 1

    def memory_mb(self, kind: str) -> int:
        """Mapped genotypes count as resident. Reading a table as text costs far more than fitting it."""
        copies, per_cell = {"table": (0, 10), "prepare": (2, 200)}.get(kind, (1, 80))
        held = copies * self.packed_bytes + 1000 * self.snps + per_cell * self.cells
        if kind == "tests":  # the kinship: a matrix for each chromosome, or two packed copies of its markers
            held += max(min(160 * self.subjects**2, 600e6), self.subjects * min(self.snps, 50_000) / 2)
        return math.ceil(700 + held / 1e6)

    def minutes(self, kind: str) -> int:
        """A generous limit, three times the estimate."""
        seconds = {
            "fit": self.tuning_seconds / len(self.fold_batches),
            "tests": 300 * self.fit_seconds + 2e-4 * self.cells * min(self.subjects / 1000, 10),
            "resample": JOB_SECONDS + 3 * self.fit_seconds,
        }.get(kind, 30 * self.fit_seconds)
        return math.ceil(10 + 3 * seconds / 60)

    @property
    def peak_memory_mb(self) -> int:
        return max(self.memory_mb(kind) for kind in ("prepare", "fit", "tests"))

    def summary(self) -> str:
        packs, chunked = len(self.packs), len(self.packs) * len(self.grid_chunks)
        scans, solves = (packs + chunked * self.rounds) * self.partitions, chunked * (self.rounds + 1)
        jobs = scans + solves + len(self.fold_batches)
        others = len(set(self.config["methods"]) - {"pamacro"}) * 0.4 + 3 * self.config["ablation"] + 1
        minutes = (self.tuning_seconds + jobs) / 60
        return (
            f"Pa-MACRO takes {jobs} jobs ({packs} packs of folds × {len(self.grid_chunks)} grid chunks × "
            f"{self.partitions} partitions) and about {math.ceil(minutes)} core-minutes; "
            f"the whole study about {math.ceil(minutes * (1 + others))}. "
            f"The largest job asks for {self.peak_memory_mb / 1000:.1f} GB."
        )

    def require_memory(self, available_mb: float) -> None:
        if self.peak_memory_mb > available_mb:
            raise InputError(
                f"{self.subjects:,} subjects × {self.snps:,} SNPs and about {self.cells:,.0f} table cells "
                f"need {self.peak_memory_mb / 1000:.1f} GB in one job, but the limit is "
                f"{available_mb / 1000:.1f} GB. Run on a larger machine or with the SLURM profile, prune the "
                "SNPs (plink2 --indep-pairwise) or tables beforehand, or raise jobs.max_memory_gb."
            )

    def _chromosomes(self) -> int:
        recipe = self.config["simulation"]
        if self.config["simulated"] and not recipe.get("genotypes"):
            return recipe["chromosomes"]
        prefixes = [recipe["genotypes"]] if self.config["simulated"] else genotype_prefixes(self.config)
        lines = (line for prefix in prefixes for line in Path(f"{prefix}.bim").read_bytes().splitlines())
        return max(len({line.split(None, 1)[0] for line in lines if line.strip()}), 1)


def _genotype_shape(prefixes: list[str]) -> tuple[int, int]:
    """Subjects and SNPs. Absent files count as empty here; reading them says what is wrong."""
    subjects = snps = 0
    for bed, fam in ((Path(f"{prefix}.bed"), Path(f"{prefix}.fam")) for prefix in prefixes):
        if bed.is_file() and fam.is_file():
            subjects = max(len(fam.read_bytes().splitlines()), 1)
            snps += bed.stat().st_size // math.ceil(subjects / 4)
    return subjects, snps

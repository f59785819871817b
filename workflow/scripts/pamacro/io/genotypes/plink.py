"""PLINK 1 filesets: checked, put in genome order, and never unpacked."""

import csv
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pamacro.config.resolve import find_filesets
from pamacro.data import packed
from pamacro.data.genotypes import Genotypes, tiles
from pamacro.errors import InputError, examples
from pamacro.features import Array, Variants, chromosome_name
from pamacro.io.tables.rows import rewrite_ids

MAGIC = b"\x6c\x1b\x01"
ID_WIDTH, ALLELE_WIDTH = 48, 16  # arrays of text are as wide as their longest entry, so indels are cut


def chromosome_names(spellings: Array) -> dict[str, str]:
    """A genome with no number past 26 is taken for a human one."""
    numbers = [int(name) for spelling in spellings if (name := chromosome_name(spelling, False)).isdigit()]
    return {spelling: chromosome_name(spelling, max(numbers, default=0) <= 26) for spelling in spellings}


def shorten(texts: pd.Series, width: int) -> Array:
    """Cut to `width`, with a hash of the whole that keeps different texts different."""
    long = texts.str.len() > width
    cut = [f"{text[: width - 9]}~{hashlib.sha256(text.encode()).hexdigest()[:8]}" for text in texts[long]]
    shortened = texts.to_numpy(object, copy=True)
    shortened[long.to_numpy()] = cut
    return shortened.astype(str)


def no_calls(snps: int, subjects: int) -> Array:
    return np.full((snps, (subjects + 3) // 4), 0b01010101, np.uint8)


@dataclass(frozen=True)
class Filesets:
    """One cohort's genotypes on disk."""

    place: str
    subjects: Array  # in the order of the first .fam
    variants: Variants
    origin: Array  # each SNP's row in the .bed files, counted through all of them
    beds: list[tuple[Array, Array]]  # each file's mapped bytes, and where in it each of `subjects` is

    def pack(self, subjects: Sequence[str] | Array, snps: Array, flip: Array | None = None) -> Genotypes:
        """A new matrix. A subject who is not in the files, or a SNP of -1, has only missing calls."""
        rows = pd.Index(self.subjects).get_indexer(subjects)
        flip = np.zeros(len(snps), bool) if flip is None else flip
        stored = no_calls(len(snps), len(rows))
        origin, start = np.where(snps >= 0, self.origin[snps], -1), 0
        for bed, places in self.beds:
            here = np.flatnonzero((origin >= start) & (origin < start + len(bed)))
            for part in (here[tile] for tile in tiles(range(len(here)))):
                stored[part] = packed.repack(bed, origin[part] - start, places[rows], flip[part])
            start += len(bed)
        for row in np.flatnonzero(rows < 0).tolist():
            byte, shift = row // 4, 2 * (row % 4)
            stored[:, byte] = stored[:, byte] & (0xFF ^ 3 << shift) | 1 << shift
        return Genotypes(stored, np.arange(len(rows)))


def read_genotypes(prefixes: Sequence[str | Path] | str | Path) -> tuple[Genotypes, Variants, Array]:
    """Every SNP in genome order, counting the .bim's fifth column; and the subjects, as in the .fam."""
    paths = [prefixes] if isinstance(prefixes, str | Path) else prefixes
    files = open_filesets([prefix for path in paths for prefix in find_filesets(str(path))])
    return files.pack(files.subjects, np.arange(len(files.variants))), files.variants, files.subjects


def open_filesets(path: Sequence[str], id: str = "IID", id_pattern: str | None = None) -> Filesets:
    """The arguments are the keys of the config's `genotypes`."""
    place = f"{Path(path[0]).name}.fam"
    subjects, bims, beds = _read_fam(path[0], id, id_pattern), [], []
    for prefix in path:
        own = _read_fam(prefix, id, id_pattern)
        if len(odd := own.symmetric_difference(subjects)):
            raise InputError(
                f"{Path(prefix).name}.fam and {place} list different subjects, such as {examples(odd)}. The "
                "filesets of a list must hold the same subjects; join others with `plink --merge-list`."
            )
        bims.append(_read_bim(prefix))
        beds.append((_map_bed(prefix, len(bims[-1]), len(own)), own.get_indexer(subjects)))
    variants = _variants(pd.concat(bims, ignore_index=True), examples(f"{Path(p).name}.bim" for p in path))
    order = variants.genome_order()
    return Filesets(place, subjects.to_numpy(str), variants.take(order), order, beds)


def _read_six(file: Path, names: str) -> pd.DataFrame:
    """A .fam or a .bim, indexed by line."""
    options: dict[str, Any] = {"header": None, "dtype": str, "na_filter": False, "quoting": csv.QUOTE_NONE}
    try:
        table = pd.read_csv(file, sep=r"\s+", encoding_errors="replace", **options)
    except (OSError, ValueError) as error:
        raise InputError(f"{file} cannot be read: {str(error).strip()}. Each line needs: {names}.") from None
    table.index += 1
    short = table.iloc[:, -1] == ""
    if table.shape[1] != 6 or short.any():
        raise InputError(
            f"{file.name}, line {short.idxmax()}: expected six fields ({names}). If it is the last, "
            "the file may be cut short: copy it again."
        )
    return table.set_axis(names.split(), axis=1)


def _read_fam(prefix: str, column: str, pattern: str | None) -> pd.Index:
    file = Path(f"{prefix}.fam")
    fam = _read_six(file, "FID IID father mother sex phenotype")
    ids = rewrite_ids(
        fam["FID"] + "_" + fam["IID"] if column == "FID_IID" else fam[column], pattern, file.name
    )
    if len(repeated := ids[ids.duplicated(keep=False)]):
        raise InputError(
            f"{file.name}, lines {examples(ids.index[ids == repeated.iloc[0]])}: duplicate id "
            f"{repeated.iloc[0]!r}. Remove one sample with `plink2 --remove`, or set `id: FID_IID` if ids "
            "repeat between families."
        )
    return pd.Index(ids, dtype=object)


def _read_bim(prefix: str) -> pd.DataFrame:
    file = Path(f"{prefix}.bim")
    bim = _read_six(file, "chromosome id centimorgans position counted other")
    positions = pd.to_numeric(bim["position"], errors="coerce")
    if (wrong := ~(positions % 1 == 0)).any():
        line = wrong.idxmax()
        raise InputError(
            f"{file.name}, line {line}: the position {bim['position'][line]!r} is not a whole number. "
            "A .bim has no header, and base pairs in its fourth field."
        )
    return bim.assign(position=positions.astype(np.int64))


def _map_bed(prefix: str, snps: int, subjects: int) -> Array:
    file, name, width = Path(f"{prefix}.bed"), Path(prefix).name, (subjects + 3) // 4
    with file.open("rb") as stream:
        if stream.read(3) != MAGIC:
            raise InputError(
                f"{file.name} does not start as a PLINK 1 .bed does, one SNP after another. If it is an old "
                f"one, rewrite it with `plink --bfile {name} --make-bed`; else copy it again."
            )
    fix = "The three files must come from one run of PLINK, unedited: copy or export them again."
    if (size := file.stat().st_size) != 3 + snps * width:
        raise InputError(
            f"{file.name} has {size:,} bytes, but the {snps:,} SNPs of {name}.bim and the {subjects:,} "
            f"subjects of {name}.fam need {3 + snps * width:,}. One of them is truncated or edited. {fix}"
        )
    bed = np.asarray(np.memmap(file, np.uint8, "r", 3, (snps, width)))
    # A .fam that is up to three lines off needs as many bytes. Then the last byte gives it away.
    last, used = bed[:: -(-snps // 5000), -1], (subjects - 1) % 4 + 1
    if used < 4 and len(np.unique(last >> 2 * used)) > 1:
        raise InputError(
            f"{file.name} holds calls of more subjects than the {subjects:,} of {name}.fam. {fix}"
        )
    if used > 1 and len(last) >= 200 and not (last >> 2 * (used - 1)).any() and (last & 3 != 0).mean() > 0.2:
        raise InputError(
            f"{file.name} holds no calls for the last of the {subjects:,} lines of {name}.fam. {fix}"
        )
    return bed


def _variants(bim: pd.DataFrame, place: str) -> Variants:
    """A SNP without an id of its own is named by its place and alleles."""
    chromosome = bim["chromosome"].map(chromosome_names(bim["chromosome"].unique()))
    ids = bim["id"].copy()
    odd = bim[ids.duplicated(keep=False) | (ids == ".")]
    if len(odd):
        pairs = zip(odd["counted"], odd["other"], strict=True)
        places = zip(chromosome[odd.index], odd["position"], map(sorted, pairs), odd["id"], strict=True)
        ids[odd.index] = [f"{'' if i == '.' else i + '@'}{c}:{p}:{a}:{b}" for c, p, (a, b), i in places]
    if len(repeated := bim["id"][ids.duplicated()]):
        raise InputError(
            f"{place}: SNP {repeated.iloc[0]!r} occurs twice with the same position and alleles (such SNPs: "
            f"{len(repeated)}). Give each fileset once, or run `plink2 --rm-dup force-first --make-bed`."
        )
    alleles = (shorten(bim[column], ALLELE_WIDTH) for column in ("counted", "other"))
    return Variants(
        shorten(ids, ID_WIDTH), chromosome.to_numpy(object).astype(str), bim["position"].to_numpy(), *alleles
    )

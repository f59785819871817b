"""From the arrays and frames that library users hold to a cohort's own types, without importing pandas."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

import numpy as np

from pamacro.data.genotypes import DenseGenotypes, Genotypes
from pamacro.errors import InputError
from pamacro.features import Array, Table, Variants


def _is_plink_array(data: Any) -> bool:
    return "iid" in getattr(data, "coords", ())


def _ids(data: Any) -> Array | None:
    if _is_plink_array(data):
        return np.asarray(data.coords["iid"]).astype(str)
    return np.asarray(data.index).astype(str) if hasattr(data, "iloc") else None


def _length(data: Any) -> int:
    return len(data.rows if isinstance(data, Genotypes) else data.values if isinstance(data, Table) else data)


def align(subjects: Any, views: dict[str, Any]) -> tuple[Array, bool, dict[str, Any]]:
    """The subjects' ids, whether they are more than row numbers, and the views in that order."""
    given = {name: data for name, data in views.items() if data is not None}
    lengths = {name: _length(data) for name, data in given.items()}
    if subjects is not None:
        lengths["subjects"] = len(subjects)
    if len(set(lengths.values())) != 1:
        raise InputError(f"a cohort needs views with one row per subject each, but the rows are {lengths}")
    indexed = {name: ids for name, data in given.items() if (ids := _ids(data)) is not None}
    indexes = [type(getattr(given[name], "index", None)).__name__ for name in indexed]
    named = subjects is not None or any(index != "RangeIndex" for index in indexes)
    if subjects is None:
        subjects = next(iter(indexed.values()), np.arange(max(lengths.values())))
    subjects = np.asarray(subjects).astype(str)
    for name, ids in indexed.items():
        if np.array_equal(ids, subjects):
            continue
        place = {subject: row for row, subject in enumerate(ids)}
        if len(place) < len(ids) or set(place) != set(subjects):
            raise InputError(
                f"{name} is indexed by other subjects than the cohort, or by repeated ones: "
                f"{ids[:3].tolist()} against {subjects[:3].tolist()}"
            )
        views[name] = getattr(views[name], "iloc", views[name])[[place[subject] for subject in subjects]]
    return subjects, named, views


def _numbers(data: Any, view: str) -> Array:
    try:
        if hasattr(data, "iloc"):
            return data.to_numpy(dtype=np.float64, na_value=np.nan)
        return np.asarray(data, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{view} data must be numeric; encode categories as 0/1 columns ({error})") from None


def as_table(data: Any, view: str, subjects: int) -> Table:
    if data is None:
        return Table.absent(subjects)
    if isinstance(data, Table):
        return data
    values = np.ascontiguousarray(_numbers(data, view).reshape(subjects, -1))
    if hasattr(data, "columns"):
        names = tuple(map(str, data.columns))
    elif getattr(data, "name", None) is not None:
        names = (str(data.name),)
    else:
        names = tuple(f"{view}_{j + 1}" for j in range(values.shape[1]))
    if len(set(names)) < len(names):
        raise InputError(f"{view} columns need distinct names: {max(names, key=names.count)!r} is repeated")
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(f"{view} column {names[column]!r} is infinite in row {row}; use NaN for missing")
    return Table(values, names)


def as_genotypes(data: Any, variants: Variants | None, subjects: int) -> tuple[Genotypes, Variants]:
    if isinstance(data, Genotypes):
        return data, Variants.unnamed(data.n_snps) if variants is None else variants
    if data is None:
        data = np.zeros((subjects, 0))
    is_numeric = isinstance(data, np.ndarray) and data.dtype.kind in "fiu"
    dosages = data if is_numeric else _numbers(data, "genotype")
    if dosages.ndim != 2:
        raise InputError(f"genotypes must be subjects × SNPs, not of shape {dosages.shape}")
    if variants is None and _is_plink_array(data):
        # By default pandas-plink counts its `a1`, the .bim's sixth column; PLINK counts the fifth.
        snp, chrom, a0, a1 = (
            np.asarray(data.coords[name]).astype(str) for name in ("snp", "chrom", "a0", "a1")
        )
        variants, dosages = Variants(snp, chrom, np.asarray(data.coords["pos"]), a0, a1), 2 - dosages
    genotypes = Genotypes.from_dosages(dosages)
    if isinstance(genotypes, DenseGenotypes) and len(strays := dosages[np.abs(dosages - 1) > 1.01]):
        raise InputError(f"a dosage lies between 0 and 2, and is NaN for a missing call; found {strays[0]:g}")
    if variants is None:
        variants = Variants.unnamed(dosages.shape[1])
        return genotypes, replace(variants, id=np.asarray(getattr(data, "columns", variants.id)).astype(str))
    if len(variants) != dosages.shape[1]:
        raise InputError(f"{len(variants)} variants describe {dosages.shape[1]} columns of genotypes")
    order = variants.genome_order()
    return replace(genotypes, stored=genotypes.stored[order]), variants.take(order)


def _labels(data: Any, what: str, subjects: int) -> list[Any]:
    """Python's own values, None where missing."""
    values = data.to_numpy(dtype=object, na_value=None) if hasattr(data, "iloc") else np.asarray(data, object)
    if values.size != subjects:
        raise InputError(f"{what} must be one label per subject")
    labels = [label.item() if isinstance(label, np.generic) else label for label in values.ravel().tolist()]
    return [None if label != label else label for label in labels]


def as_groups(data: Any, subjects: Array, named: bool) -> Array:
    """A subject without a group is a group of one. Row numbers name nobody in another cohort."""
    own = subjects if named else np.char.add(f"{uuid4().hex} ", subjects)
    if data is None:
        return own
    groups = []
    for label, subject in zip(_labels(data, "groups", len(own)), own, strict=True):
        whole = isinstance(label, float) and label.is_integer()  # one gap turns a column of 1 into 1.0
        groups.append(f"subject {subject}" if label in (None, "") else str(int(label) if whole else label))
    return np.array(groups)


def as_diagnosis(data: Any, classes: Sequence[Any] | None, scores: Table) -> tuple[Array, tuple[Any, ...]]:
    """Each subject's index into the classes (-1 if missing), and the classes."""
    if data is None:
        return np.full(len(scores.values), -1), tuple(classes or ())
    labels = _labels(data, "diagnosis", len(scores.values))
    found = sorted(set(labels) - {None}, key=str)
    if classes is None:
        first = scores.values[:, 0] if scores.names else np.full(len(labels), np.nan)
        members = {label: first[[x == label for x in labels] & np.isfinite(first)] for label in found}
        classes = sorted(found, key=lambda label: members[label].mean() if len(members[label]) else np.inf)
    if unknown := [label for label in found if label not in classes]:
        raise InputError(f"diagnoses {unknown} are not among the classes {list(classes)}")
    index = {label: code for code, label in enumerate(classes)}
    return np.array([index.get(label, -1) for label in labels]), tuple(classes)

"""model.npz: every method's refit with its preprocessing. Plain arrays, no pickle, nothing of any subject."""

import json
import zipfile
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from pamacro.data.preprocessing import Preprocessing, Scaler, Severity
from pamacro.errors import InputError
from pamacro.features import Array, Variants
from pamacro.methods.predictor import LinearPredictor

FORMAT_VERSION = 1
ARRAYS = ("snp_mean", "snp_scale", "ancestry_snps", "ancestry_axes", "whitening")
SCALERS = ("covariates", "proteins", "imaging", "environment", "scores")


@dataclass(frozen=True)
class Description:
    """Stored as JSON."""

    software: str
    entry: str
    simulated: bool
    subjects: int
    names: dict[str, list[str]]  # the columns of each of the cohort's tables
    diagnosis: str
    classes: list[str]
    level: float  # of the prediction intervals
    converged: dict[str, bool]  # by method


@dataclass(frozen=True)
class SavedMethod:
    preprocessing: Preprocessing
    predictor: LinearPredictor
    half_widths: Array  # see evaluation.intervals

    def snps(self) -> Array:
        used = (self.predictor.snps, self.predictor.pairs[:, 0], self.preprocessing.ancestry_snps)
        return np.unique(np.concatenate(used)).astype(np.int64)

    def on_snps(self, kept: Array) -> "SavedMethod":
        """The same model for genotypes that hold only these SNPs, a sorted superset of its own."""
        before, pairs = self.preprocessing, self.predictor.pairs
        preprocessing = replace(
            before,
            snp_mean=before.snp_mean[kept],
            snp_scale=before.snp_scale[kept],
            ancestry_snps=np.searchsorted(kept, before.ancestry_snps),
        )
        predictor = replace(
            self.predictor,
            snps=np.searchsorted(kept, self.predictor.snps),
            pairs=np.column_stack([np.searchsorted(kept, pairs[:, 0]), pairs[:, 1]]),
        )
        return SavedMethod(preprocessing, predictor, self.half_widths)


@dataclass(frozen=True)
class SavedModel:
    description: Description
    variants: Variants
    methods: dict[str, SavedMethod]

    def trimmed(self, *names: str) -> "SavedModel":
        """Only these methods, and only the SNPs that they use."""
        kept = np.unique(np.concatenate([self.methods[name].snps() for name in names]))
        methods = {name: self.methods[name].on_snps(kept) for name in names}
        return SavedModel(self.description, self.variants.take(kept), methods)


def save_model(model: SavedModel, path: Path) -> None:
    model = model.trimmed(*model.methods)
    arrays: dict[str, Any] = {"format_version": FORMAT_VERSION}
    arrays["description"] = json.dumps(asdict(model.description))
    arrays |= {f"variants/{name}": column for name, column in vars(model.variants).items()}
    for name, method in model.methods.items():
        own = {key: getattr(method.preprocessing, key) for key in ARRAYS}
        for table in SCALERS:
            own |= {
                f"{table}/{key}": part for key, part in vars(getattr(method.preprocessing, table)).items()
            }
        own |= {f"coefficients/{view}": part for view, part in method.predictor.coefficients.items()}
        own |= {"snps": method.predictor.snps, "pairs": method.predictor.pairs}
        arrays |= {f"{name}/{key}": part for key, part in (own | {"half_widths": method.half_widths}).items()}
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load_model(path: Path) -> SavedModel:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        if (version := int(arrays["format_version"])) == FORMAT_VERSION:
            description = Description(**json.loads(str(arrays["description"])))
            variants = Variants(*(arrays[f"variants/{column.name}"] for column in fields(Variants)))
            methods = {name: _method(arrays, name, description) for name in description.converged}
            return SavedModel(description, variants, methods)
    except (OSError, zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read as a pamacro model ({error}): give results/<entry>/model.npz"
        ) from None
    raise InputError(f"{path} has format version {version}, and this release reads {FORMAT_VERSION}: upgrade")


def _method(arrays: dict[str, Any], name: str, description: Description) -> SavedMethod:
    own = {key.removeprefix(f"{name}/"): part for key, part in arrays.items() if key.startswith(f"{name}/")}
    parts = {key: own[key] for key in ARRAYS}
    parts |= {t: Scaler(own[f"{t}/mean"], own[f"{t}/adjustment"], own[f"{t}/scale"]) for t in SCALERS}
    preprocessing = Preprocessing(
        **parts,
        severity=Severity(np.zeros(len(own["scores/mean"])), np.zeros(len(description.classes))),
    )
    coefficients = {key.split("/")[1]: part for key, part in own.items() if key.startswith("coefficients/")}
    predictor = LinearPredictor(coefficients, own["snps"], own["pairs"])
    return SavedMethod(preprocessing, predictor, own["half_widths"])

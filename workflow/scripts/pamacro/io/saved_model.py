"""model.npz: every method's refit with its preprocessing. Plain arrays, no pickle, nothing of any subject."""

import json
import zipfile
from dataclasses import asdict, fields
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pamacro.config.layout import VERSION
from pamacro.data.preprocessing import Preprocessing, Scaler, Severity
from pamacro.data.views import PAPER_VIEWS
from pamacro.errors import InputError
from pamacro.evaluation.saved import Description, SavedMethod, SavedModel
from pamacro.features import Variants
from pamacro.methods.fitted import LinearPredictor

FORMAT_VERSION = 2
ARRAYS = ("snp_mean", "snp_scale", "ancestry_snps", "ancestry_axes", "whitening")


def save_model(model: SavedModel, path: Path) -> None:
    model = model.trimmed(*model.methods)
    about = {"software": f"pamacro {VERSION}", **asdict(model.description)}
    arrays: dict[str, Any] = {"format_version": FORMAT_VERSION}
    arrays["description"] = json.dumps(about, default=str)
    arrays |= {f"variants/{name}": column for name, column in vars(model.variants).items()}
    for name, method in model.methods.items():
        own = {key: getattr(method.preprocessing, key) for key in ARRAYS}
        scalers = {f"views/{view}": scaler for view, scaler in method.preprocessing.views.items()}
        scalers |= {"covariates": method.preprocessing.covariates, "scores": method.preprocessing.scores}
        own |= {f"{table}/{key}": part for table in scalers for key, part in vars(scalers[table]).items()}
        own |= {f"coefficients/{view}": part for view, part in method.predictor.coefficients.items()}
        own |= {"snps": method.predictor.snps, "pairs": method.predictor.pairs}
        arrays |= {f"{name}/{key}": part for key, part in (own | {"half_widths": method.half_widths}).items()}
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load_model(path: Path) -> SavedModel:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        if (version := int(arrays["format_version"])) in (1, FORMAT_VERSION):
            about = json.loads(str(arrays["description"]))
            if version == 1:
                _upgrade(arrays, about)
            description = Description(**{key.name: about[key.name] for key in fields(Description)})
            variants = Variants(*(arrays[f"variants/{column.name}"] for column in fields(Variants)))
            methods = {name: _method(arrays, name, description) for name in description.converged}
            return SavedModel(description, variants, methods)
    except (OSError, zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read as a pamacro model ({error}): give results/<entry>/model.npz"
        ) from None
    raise InputError(f"{path} has format version {version}, and this release reads 1 and 2: upgrade")


def _upgrade(arrays: dict[str, Any], about: dict[str, Any]) -> None:
    """Format 1 holds the paper's three tables, even if they are empty, under the names of the config."""
    about |= about["names"] | {"roles": dict(PAPER_VIEWS.values()), "views": {}}
    for table, (view, _) in PAPER_VIEWS.items():
        about["views"][view] = about[table]
        for method, key in product(about["converged"], fields(Scaler)):
            arrays[f"{method}/views/{view}/{key.name}"] = arrays[f"{method}/{table}/{key.name}"]


def _method(arrays: dict[str, Any], name: str, description: Description) -> SavedMethod:
    own = {key.removeprefix(f"{name}/"): part for key, part in arrays.items() if key.startswith(f"{name}/")}

    def scaler(table: str) -> Scaler:
        return Scaler(*(own[f"{table}/{key.name}"] for key in fields(Scaler)))

    preprocessing = Preprocessing(
        **{key: own[key] for key in ARRAYS},
        covariates=scaler("covariates"),
        views={view: scaler(f"views/{view}") for view in description.views},
        scores=scaler("scores"),
        severity=Severity(np.zeros(len(own["scores/mean"])), np.zeros(len(description.classes))),
    )
    coefficients = {key.split("/")[1]: part for key, part in own.items() if key.startswith("coefficients/")}
    predictor = LinearPredictor(coefficients, own["snps"], own["pairs"])
    return SavedMethod(preprocessing, predictor, own["half_widths"])

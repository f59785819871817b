"""From a user's config to the one form that the workflow reads. It imports neither NumPy nor pandas."""

import glob
import re
import shlex
from pathlib import Path
from typing import Any

import yaml

from pamacro.config.schema import complete, expand, schema, validate
from pamacro.errors import InputError, nearest

Config = dict[str, Any]
TableConfig = list[dict[str, Any]]  # one mapping per file, with every key of the schema's `table`

PLINK_SUFFIXES = (".bed", ".bim", ".fam")
OTHER_GENOTYPES = {
    ".vcf.gz": "--vcf {file}",
    ".vcf": "--vcf {file}",
    ".bcf": "--bcf {file}",
    ".pgen": "--pfile {prefix}",
    ".bgen": "--bgen {file} ref-first --sample {prefix}.sample",
    ".ped": "--pedmap {prefix}",
}
RESERVED_ENTRIES = ("simulated", "references")


def load(configfile: Path, predicting: bool = False) -> Config:
    try:
        user_config = yaml.safe_load(configfile.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"cannot read the config file {configfile}: {error}") from None
    if not isinstance(user_config, dict | None):
        raise InputError(f"{configfile} must hold `key: value` lines; `pamacro init` writes an example.")
    return resolve(user_config or {}, [configfile.absolute().parent], predicting)


def resolve(user_config: Config, folders: list[Path], predicting: bool = False) -> Config:
    """Validate, fill in defaults, and make each path absolute by the first folder that holds it.

    The working directory comes after `folders`. Subjects to predict need no imaging and no outcomes.
    """
    given = expand(user_config, schema())
    validate(given)
    config = complete(given, schema(), lambda path: _locate(path, folders))
    config["simulated"] = "data" not in given
    if config["simulated"] and predicting:
        raise InputError("config: `data` must name the files of the subjects to predict.")
    if config["simulated"]:
        from pamacro.simulation.files import simulated_inputs

        inputs = complete(expand(simulated_inputs(config), schema()), schema(), str)
        keys = {"data", "diagnosis", "classes", "scores"} - set(given)
        return config | {key: inputs[key] for key in keys}
    if not predicting:
        _check_study(config)
    for cohort in filter(None, (config["data"], config["data"]["unlabelled"])):
        if genotypes := cohort["genotypes"]:
            genotypes["path"] = [prefix for path in genotypes["path"] for prefix in find_filesets(path)]
    for entry in config["data"]["imaging"] or [""]:
        for part in (part for table in _tables(config, entry).values() for part in table):
            part["path"] = _find_file(part["path"])
        for file in input_files(config, entry):
            _find_file(file)
    return config


def _matches(path: str) -> list[str]:
    """Only `*` is a wildcard, so that brackets in a folder's name stay as they are."""
    return sorted(glob.glob(glob.escape(path).replace("[*]", "*")))  # noqa: PTH207


def _locate(path: str, folders: list[Path]) -> str:
    places = [str((folder / Path(path).expanduser()).absolute()) for folder in [*folders, Path.cwd()]]
    suffixes = ("", ".bed", *OTHER_GENOTYPES)
    return next((place for place in places if any(_matches(place + end) for end in suffixes)), places[0])


def _find_file(path: str) -> str:
    found = [file for file in _matches(path) if Path(file).is_file()]
    if len(found) > 1:
        raise InputError(f"{path} matches {', '.join(Path(file).name for file in found)}. Name one of them.")
    if not found:
        beside = sorted(file.name for file in Path(path).parent.glob("*") if file.is_file())
        raise InputError(f"there is no file {path}.{nearest(Path(path).name, beside) if beside else ''}")
    return found[0]


def find_filesets(path: str) -> list[str]:
    """The PLINK 1 prefixes that a path names. For another format, the error says how to convert it."""
    prefix = path[:-4] if path.endswith(PLINK_SUFFIXES) else path
    if prefixes := [bed.removesuffix(".bed") for bed in _matches(f"{prefix}.bed")]:
        for file in (found + suffix for found in prefixes for suffix in PLINK_SUFFIXES):
            if not Path(file).is_file():
                raise InputError(f"there is no file {file}. A .bed, its .bim and its .fam share one prefix.")
        return prefixes
    for suffix, option in OTHER_GENOTYPES.items():
        for file in _matches(path.removesuffix(suffix) + suffix):
            stem = shlex.quote(file.removesuffix(suffix))
            source = option.format(file=shlex.quote(file), prefix=stem)
            raise InputError(
                f"{file} is not in PLINK 1 format. Convert it, and give the new prefix as `genotypes`:\n"
                f"  plink2 {source} --max-alleles 2 --make-bed --out {stem}"
            )
    return [_find_file(f"{prefix}.bed")]


def _check_study(config: Config) -> None:
    data = config["data"]
    if not data["imaging"] or not all(data["imaging"].values()):
        raise InputError("config: data.imaging needs a named table, as in `imaging: {vbm: vbm.csv}`.")
    if not (data["clinical"] and (config["diagnosis"] or config["scores"])):
        raise InputError("config: a study needs data.clinical, and its columns as `diagnosis` or `scores`.")
    if config["classes"] and not config["diagnosis"]:
        raise InputError("config: `classes` needs `diagnosis`, the column that holds them.")
    if config["diagnosis"] in config["scores"] or config["groups"] in config["scores"]:
        raise InputError("config: a column in `scores` cannot be the `diagnosis` or the `groups` too.")
    if data["unlabelled"] and not (data["genotypes"] and data["proteins"]):
        raise InputError("config: data.unlabelled needs data.genotypes and data.proteins to be matched with.")
    folded = [name.casefold() for name in data["imaging"]]
    for name in data["imaging"]:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
            raise InputError(f"config: data.imaging: {name!r} names a folder. Use letters, digits, _ and -.")
        if name.casefold() in RESERVED_ENTRIES or folded.count(name.casefold()) > 1:
            raise InputError(f"config: data.imaging: the folder name {name!r} is taken. Choose another.")
        if name == "path":
            raise InputError("config: data.imaging needs a name for each table, as in `vbm: {path: ...}`.")


def _tables(config: Config, entry: str) -> dict[str, TableConfig]:
    data = config["data"]
    tables = {view: data[view] for view in ("proteins", "environment", "clinical")}
    second = {f"unlabelled {view}": (data["unlabelled"] or {}).get(view, []) for view in tables}
    return {"imaging": data["imaging"].get(entry, []), **tables, **second}


def table_paths(table: TableConfig) -> list[str]:
    return [part["path"] for part in table]


def genotype_prefixes(config: Config) -> list[str]:
    """Of the labelled cohort; empty if it has no genotypes."""
    return list((config["data"]["genotypes"] or {}).get("path", []))


def files_by_role(config: Config, entry: str) -> list[tuple[str, str]]:
    second = config["data"]["unlabelled"]
    filesets = {
        "genotypes": genotype_prefixes(config),
        "unlabelled genotypes": second["genotypes"]["path"] if second else [],
    }
    files = [
        (role, p + end) for role, prefixes in filesets.items() for p in prefixes for end in PLINK_SUFFIXES
    ]
    for role, table in _tables(config, entry).items():
        files += [(role, path) for path in table_paths(table)]
        files += [("labels", part["labels"]) for part in table if isinstance(part["labels"], str)]
    if extract := config["genotype_filters"]["extract"]:
        files.append(("extract", extract))
    return list(dict.fromkeys(files))


def input_files(config: Config, entry: str) -> list[str]:
    """Every file that one imaging entry's study is read from."""
    return list(dict.fromkeys(file for _, file in files_by_role(config, entry)))


def study_settings(config: Config, entry: str) -> Config:
    """The part of a config that one entry's prepared study depends on."""
    keys = ("diagnosis", "classes", "scores", "covariates", "groups", "genotype_filters")
    return {
        "data": config["data"] | {"imaging": {entry: config["data"]["imaging"][entry]}},
        **{key: config[key] for key in keys},
        "cv": {key: config["cv"][key] for key in ("outer", "inner")},
        "ancestry": {"components": config["ancestry"]["components"]},
    }

"""A cohort's files, read but not yet joined."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from pamacro.config.resolve import Config, TableConfig, table_paths
from pamacro.errors import examples
from pamacro.features import Table
from pamacro.io.genotypes.plink import Filesets, open_filesets
from pamacro.io.notes import Notes
from pamacro.io.tables.columns import match_column
from pamacro.io.tables.ids import refuse_mismatch
from pamacro.io.tables.numbers import keys
from pamacro.io.tables.reader import read_columns, read_view


def as_table(frame: pd.DataFrame) -> Table:
    return Table(np.array(frame.to_numpy(np.float64), order="C"), tuple(frame.columns))


def adjuster_kinds(config: Config) -> dict[str, str]:
    """How the columns of `covariates` and `groups` are read."""
    groups = {config["groups"]: "text"} if config["groups"] else {}
    return dict.fromkeys(config["covariates"], "either") | groups


@dataclass(frozen=True)
class Views:
    genotypes: Filesets | None
    frames: dict[str, pd.DataFrame]  # by the config's key, and empty if not given
    places: dict[str, str]  # the names of the files, for each view that is given

    @staticmethod
    def read(
        data: Config, imaging: TableConfig, kinds: dict[str, str], optional: Collection[str], notes: Notes
    ) -> "Views":
        """`kinds` are the clinical columns to read. A covariate (`either`) may be an exposure instead."""
        tables = {"imaging": imaging} | {v: data.get(v, []) for v in ("proteins", "environment", "clinical")}
        places = {view: examples(Path(p).name for p in table_paths(t)) for view, t in tables.items() if t}
        frames = {
            view: read_view(tables[view], notes.about(view), categories=view == "environment")
            for view in ("imaging", "proteins", "environment")
        }
        covariates = [name for name, kind in kinds.items() if kind == "either"]
        exposures = {name: own for name in covariates if (own := match_column(frames["environment"], name))}
        clinical = read_columns(tables["clinical"], notes.about("clinical"), kinds, [*optional, *exposures])
        for name in [name for name in exposures if name not in clinical]:
            clinical = clinical.join(frames["environment"][exposures[name]].rename(name), how="outer")
        genotypes = open_filesets(**data["genotypes"]) if data["genotypes"] else None
        places |= {"genotypes": genotypes.place} if genotypes else {}
        genotyped = pd.Index(genotypes.subjects if genotypes else [], dtype=object)
        frames |= {"clinical": clinical, "genotypes": pd.DataFrame({"genotyped": True}, genotyped)}
        for view, other in combinations(places, 2):
            refuse_mismatch(places[view], frames[view].index, places[other], frames[other].index)
        return Views(genotypes, frames, places)

    def having(self, view: str) -> pd.Index:
        """The subjects with at least one value in the view."""
        return self.frames[view].index[self.frames[view].notna().any(axis=1)]

    def everyone(self) -> pd.Index:
        return pd.Index(sorted(set().union(*(frame.index for frame in self.frames.values()))), dtype=object)

    def groups(self, subjects: pd.Index, column: str | None) -> pd.Series | None:
        return keys(self.frames["clinical"].reindex(subjects, columns=[column])[column]) if column else None

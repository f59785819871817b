"""What is particular to the tables of FreeSurfer, CAT12, Olink, PLINK and R."""

import re

import pandas as pd

from pamacro.errors import InputError
from pamacro.io.notes import Notes
from pamacro.io.tables.cells import ID_NAMES
from pamacro.io.tables.columns import match_column

# The header of the id column, from asegstats2table, aparcstats2table and CAT12.
SCAN_COLUMN = re.compile(r"Measure:\w+|[lr]h\.[\w.]+|names", re.IGNORECASE)
TOTALS = re.compile(
    r"""([lr]h)?(Cortex|C(ortical|erebral)WhiteMatter)Vol | (SubCort|Total)GrayVol | SupraTentorialVol.*
    | BrainSeg.* | MaskVol.* | VentricleChoroidVol | ([lr]h)?SurfaceHoles
    | [lr]h_(MeanThickness|WhiteSurfArea)_\w+ | (EstimatedTotal|SegmentedTotal)?IntraCranialVol
    | [es]?TIV | ICV | Total_?(GM|WM|CSF)?""",
    re.IGNORECASE | re.VERBOSE,
)
OLINK = ("SampleID", "OlinkID", "Assay", "NPX")
OLINK_CONTROLS = r"CONTROL_SAMPLE|NEG_CTRL|PLATE_CTRL|IPC\b"


def is_row_number(cells: pd.Series) -> bool:
    """The unnamed first column that pandas and R add to a table on saving it."""
    numbers = pd.to_numeric(cells, errors="coerce")
    unnamed = cells.name in ("column 1", "Unnamed: 0", "X", "...1")
    return unnamed and not cells.str.match(r"0\d").any() and numbers.notna().all()


def default_id(cells: pd.DataFrame, place: str) -> str:
    first, *others = cells.columns
    if first.lstrip("#").upper() == "FID" and (iid := match_column(others, "IID")):
        return iid
    if olink := olink_columns(cells):
        return olink["SampleID"]
    if others and is_row_number(cells[first]):
        if cells[others[0]].str.contains("[A-Za-z]").all() and cells[others[0]].is_unique:
            return others[0]
        raise InputError(
            f"{place}: the first column has no name, and may hold row numbers. Name the column of ids: "
            f"`id: {others[0]}`, say, or `id: {first}` for that first column."
        )
    return first


def bookkeeping(cells: pd.DataFrame) -> list[str]:
    """Columns that are no measurement, whatever the table."""
    numbered = [cells.columns[0]] if is_row_number(cells.iloc[:, 0]) else []
    return numbered + [name for name in cells if ID_NAMES.fullmatch(name)]


def scan_names(ids: pd.Series) -> pd.Series:
    """FreeSurfer and CAT12 name a scan by its path."""
    if not SCAN_COLUMN.fullmatch(str(ids.name)):
        return ids
    return ids.str.replace(r"[/\\]+$|\.nii(\.gz)?$", "", regex=True).str.replace(r"^.*[/\\]", "", regex=True)


def olink_columns(cells: pd.DataFrame) -> dict[str, str]:
    """The columns of a long Olink export, as this file spells them; empty for any other table."""
    found = {name: column for name in OLINK if (column := match_column(cells.columns, name))}
    return found if len(found) == len(OLINK) else {}


def olink_samples(cells: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Without control samples and control assays. An assay that is on several panels gets its OlinkID."""
    sample, olink_id, assay, _ = olink_columns(cells).values()
    control = cells[sample].str.match(OLINK_CONTROLS, case=False)
    for name, wanted in {"SampleType": "sample", "AssayType": "assay"}.items():
        if column := match_column(cells.columns, name):
            control |= cells[column].str.lower() != wanted
    notes.add("dropped", control.sum(), "rows", "Olink controls")
    cells = cells[~control]
    for column in filter(None, (match_column(cells.columns, name) for name in ("QC_Warning", "SampleQC"))):
        flagged = (cells[column].str.lower() != "pass").sum()
        notes.add(
            "warning", flagged, "rows", f"did not pass Olink's QC; `where: {{{column}: PASS}}` drops them"
        )
    shared = cells.groupby(assay)[olink_id].transform("nunique") > 1
    return cells.assign(**{assay: cells[assay].where(~shared, cells[assay] + "_" + cells[olink_id])})

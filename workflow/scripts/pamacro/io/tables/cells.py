"""From a delimited text file, workbook or Parquet file to a frame of text cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from unicodedata import normalize

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError

from pamacro.errors import InputError, nearest

Row = tuple[int, list[str]]  # a line number and its cells
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SEPARATORS = "\t;,| "
SAMPLE = 60  # lines from which the separator and the header are found
BATCH = 200_000  # cells held as Python strings at once
ID_NAMES = re.compile(
    r"#?([FIR]|PT)?ID|index|(subj(ect)?|sample|participant|patient)[ ._]?(ID)?", re.IGNORECASE
)
NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")


def read_cells(path: Path | str, sheet: str | None = None, header: int | None = None) -> pd.DataFrame:
    """Stripped text, "" where empty, indexed by line. The `header` line is found unless given."""
    path, separator = Path(path), ""
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            return _read_parquet(path)
        if path.suffix.lower() in WORKBOOKS:
            rows = _sheet_rows(path, sheet)
        else:
            lines = read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
            separator = _separator(lines)
            rows = _text_rows(lines, separator, path.name)
        cells = _table((row for row in rows if any(map(str.strip, row[1]))), header, path.name)
    except (OSError, pa.ArrowException, CalamineError) as error:
        raise InputError(f"{path} cannot be read ({error}). If it is cut short, copy it again.") from None
    cells.attrs["separator"] = separator
    return cells


def read_text(path: Path) -> str:
    with pa.input_stream(str(path)) as stream:
        content = stream.read()
    found = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if found is None or "\0" in (text := str(found)):
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Unpack it if it is an archive; a "
            "workbook, Parquet or gzip file needs its usual ending (.xlsx, .parquet, .gz)."
        )
    return text


def _separator(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells."""
    sample = list(islice(filter(str.strip, lines), SAMPLE))
    bare = [re.sub(r'"[^"]*"', "x", line) for line in sample]

    def agreement(separator: str) -> int:
        widths = Counter(
            len(re.split(" +", line.strip()) if separator == " " else line.split(separator)) for line in bare
        )
        del widths[1]
        return max(widths.values(), default=0)

    return max(SEPARATORS, key=agreement)


def _text_rows(lines: Iterable[str], separator: str, place: str) -> Iterator[Row]:
    lines = (f"{line.strip() if separator == ' ' else line}\n" for line in lines)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{place}, line {line}: {error}. Look for a stray quotation mark there.") from None


def _sheet_rows(path: Path, sheet: str | None) -> Iterator[Row]:
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="calamine")
    filled = [name for name, cells in sheets.items() if cells.size]
    if sheet is None and len(filled) > 1:
        raise InputError(f"{path.name} has the sheets {filled}. Say which to read, with `sheet`.")
    if sheet is not None and sheet not in sheets:
        raise InputError(f"{path.name} has no sheet {sheet!r}.{nearest(sheet, sheets)}")
    return enumerate(sheets[sheet or next(iter(filled or sheets))].fillna("").to_numpy().tolist(), 1)


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path)
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    first = [name for name in index if isinstance(name, str)]  # pandas stores its index last
    names = first + [name for name in table.column_names if name not in first]
    columns = [pc.fill_null(table[name].cast(pa.large_string()), "") for name in names]
    names = ["" if name.startswith("__index_level_") else name for name in names]
    return _frame(names, columns, np.arange(2, len(table) + 2), path.name)


def _extent(cells: list[str]) -> int:
    return max((j + 1 for j, cell in enumerate(cells) if cell.strip()), default=0)


def _find_header(sample: list[Row], header: int | None, place: str) -> tuple[int, list[str]]:
    """Its place in the sample, and its names. It is the first line that is about as full as any."""
    size = Counter(len(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
    reach = max(_extent(cells) for _, cells in sample if len(cells) == size)
    at, one_short = 0, len(sample[0][1]) == reach - 1 and any(map(NUMBER.fullmatch, sample[1][1]))
    if header is None and not one_short:
        fullness = [
            sum(map(bool, map(str.strip, cells[1:]))) if len(cells) == size or _extent(cells) == reach else -1
            for _, cells in sample
        ]
        at = next(j for j, count in enumerate(fullness) if count >= 0.75 * max(fullness))
    line, names = sample[at]
    if header is None and (number := next(filter(NUMBER.fullmatch, map(str.strip, names)), None)):
        raise InputError(
            f"{place}, line {line}: expected the column names, but found the number {number}. The header "
            f"needs one name per column. Add or mend it, or set `header: {line}` if these are the names."
        )
    if one_short and (sample[1][1][0] == "1" or not ID_NAMES.fullmatch(names[0])):
        names = ["", *names]  # R writes no name above its row names
    return at, names[: max(reach, _extent(names))]


def _table(rows: Iterator[Row], header: int | None, place: str) -> pd.DataFrame:
    rows = (row for row in rows if row[0] >= (header or 0))
    sample = list(islice(rows, SAMPLE))
    if not sample:
        raise InputError(f"{place} is empty. It needs a line of column names, and rows below it.")
    at, names = _find_header(sample, header, place)
    width, lines, batches, batch = len(names), [], [], []
    for line, cells in chain(sample[at + 1 :], rows):
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise InputError(
                f"{place}, line {line}: {len(cells)} cells, but the header (line {sample[at][0]}) has "
                f"{width}. Mend or delete that line; if it is the last, the file may be cut short."
            )
        lines.append(line)
        batch += cells[:width]
        if len(batch) >= BATCH:
            batches.append(pa.array(batch, pa.large_string()))
            batch = []
    flat = pa.concat_arrays([*batches, pa.array(batch, pa.large_string())])
    del batches
    return _frame(names, (flat.take(np.arange(j, len(flat), width)) for j in range(width)), lines, place)


def _frame(names: list[str], columns: Iterable[pa.Array], lines: Iterable[int], place: str) -> pd.DataFrame:
    """A column without a name is called `column <number>`, or left out if it is empty too."""
    named: dict[str, pa.Array] = {}
    for number, (given, column) in enumerate(zip(names, columns, strict=True), 1):
        name, cells = normalize("NFC", " ".join(given.split())), pc.utf8_trim_whitespace(column)
        if name in named:
            raise InputError(f"{place}: two columns are named {name!r}. Rename or delete one of them.")
        if name or pc.any(pc.not_equal(cells, "")).as_py():
            named[name or f"column {number}"] = cells
    frame = pa.table(named).to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    return frame.set_axis(pd.Index(lines, name="line"))

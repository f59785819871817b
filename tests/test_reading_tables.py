"""Each way of saving a table reads as the clean file does, or is refused with its cause."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pamacro.config.resolve import resolve
from pamacro.errors import InputError
from pamacro.io.notes import Notes
from pamacro.io.tables.categories import encode, encode_as
from pamacro.io.tables.cells import read_cells
from pamacro.io.tables.numbers import to_numbers
from pamacro.io.tables.reader import read_view

CLEAN = pd.DataFrame(
    {"Ab 42": [1.5, 0.25, np.nan, 1200.125], "tau (µg)": [3.0, -4.5, 6.0, 7.75], "crp": [10.0, 20, 30, 40]},
    index=pd.Index(["0042", "42", "NA", "Zoë"], name="subject"),
)
CSV, TSV = CLEAN.to_csv(), CLEAN.to_csv(sep="\t")


def read(table, folder, view="proteins", notes=None):
    spec = resolve({"data": {"proteins": table}}, [folder], predicting=True)["data"]["proteins"]
    return read_view(spec, (notes or Notes()).about(view), categories=view == "environment")


@pytest.fixture
def from_text(tmp_path):
    def run(text, view="proteins", notes=None, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read({"path": "t.csv", **options}, tmp_path, view, notes)

    return run


def assert_clean(frame):
    assert (list(frame.index), list(frame.columns)) == (list(CLEAN.index), list(CLEAN.columns))
    np.testing.assert_array_equal(frame.to_numpy(), CLEAN.to_numpy())


SAVED = {
    "plain.csv": CSV,
    "tabs.tsv": TSV,
    "tabs_misnamed.csv": TSV,
    "spaces.txt": CLEAN.to_csv(sep=" ", na_rep="NA"),
    "aligned.txt": CLEAN.to_csv(sep="|", na_rep="NaN", quoting=2).replace("|", "    "),
    "german.csv": CLEAN.to_csv(sep=";", decimal=",").encode("cp1252"),
    "quoted_commas.csv": CLEAN.to_csv(decimal=","),
    "decomposed.csv": CSV.replace("ë", "e\u0308"),
    "bom.csv": CSV.encode("utf-8-sig"),
    "unicode_text.txt": TSV.replace("\n", "\r\n").encode("utf-16"),
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old_mac.csv": CSV.replace("\n", "\r"),
    "title.csv": "Plasma panel, run 3\n\n" + CSV,
    "padded_title.csv": "Plasma panel,,,\nExported:,2020-01-01,,\n,,,\n" + CSV,
    "separator_hint.csv": "sep=;\n" + CLEAN.to_csv(sep=";"),
    "empty_rows.csv": CSV.replace("\n", "\n,,,\n\n"),
    "empty_columns.csv": "".join(f",{line},,\n" for line in CSV.splitlines()),
    "trailing_separator.csv": CSV.replace("\n", ",\n").replace("crp,", "crp"),
    "stray_spaces.csv": CSV.replace(",", " ,\u00a0 "),
    "shuffled.csv": CLEAN[::-1].to_csv(),
    "row_numbers.csv": CLEAN.reset_index().to_csv(),
    "r_row_names.tsv": CLEAN.to_csv(sep="\t", index_label=False),
    "plink.tsv": "".join(
        f"{'0' if j else '#FID'}\t{line.replace('subject', 'IID')}\n"
        for j, line in enumerate(TSV.splitlines())
    ),
    "dots.csv": CLEAN.to_csv(na_rep="."),
    "exponents.csv": CLEAN.to_csv(float_format="%.9E").replace("-4.5", "−4.5"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "book.xlsx": lambda path: CLEAN.to_excel(path, startrow=2, startcol=1),
    "columns.parquet": lambda path: CLEAN.to_parquet(path),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    content = SAVED[name]
    if callable(content):
        content(tmp_path / name)
    else:
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    # Row numbers can be told from ids only if the next column is plainly no measurement.
    assert_clean(read({"path": name, "id": "SUBJECT" if name == "row_numbers.csv" else None}, tmp_path))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("id,a\n", "no rows"),
        ("s1,1.5,2\ns2,2.5,3\n", "line 1: expected the column names"),
        ("id,a,b\ns1,1,2\ns2,3,4\ns3,5", "line 4: 2 cells.*cut short"),
        ("id,a\ns1,1,5\ns2,2,5\n", "line 2: 3 cells"),
        ('id,a\ns1,"1\ns2,2\n', "line 2.*quotation mark"),
        ("id,a,a\ns1,1,2\n", "two columns are named 'a'"),
        ("id,a\ns1,1\n\ns2,low\n", "line 4, column 'a': 'low' is not a finite number"),
        ("id,a\ns1,1\ns2,-Inf\n", "line 3, column 'a': '-Inf' is not a finite number"),
        ("id,a\ns1,1\ns2,1e999\n", "not a finite number"),
        ('id,a\ns1,"1,234"\ns2,987\n', "'1,234' could be a decimal or a number of thousands"),
        ("id;a\ns1;1.234\ns2;987\n", "'1.234' could be a decimal or a number of thousands"),
        ("id;a\ns1;1,5\ns2;2,5\ns3;2.5\n", "line 4.*another decimal mark"),
        ("id,visit,a\ns1,1,5\ns1,2,6\n", "lines 2, 3: duplicate id 's1'.*differ in visit.*`where`"),
        ("id,a\ns1,5\n,6\n", "line 3: no id"),
        (",RID,a\n1,7,0.5\n2,3,0.1\n", "may hold row numbers.*`id: RID`"),
        (
            "id,a\ns1,28\ns2,30\ns3,-4\ns4,-1\n",
            r"line 4, column 'a': '-4' looks like a code.*missing: \[-4\]",
        ),
        ("id,a\ns1,-0.5\ns2,1.5\ns3,-999.0\n", "'-999.0' looks like a code"),
        ("id,a\ns1,0\ns2,1\ns3,9\ns4,99\n", "looks like a code"),
        ("id,a\ns1,20\ns2,30\ns3,888\ns4,999\n", "looks like a code"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_place(from_text, text, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        from_text(text)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.xlsx", "t.parquet", "t.csv"])
def test_a_truncated_or_binary_file_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(CSV.encode(), mtime=0)[:-20])
    with pytest.raises(InputError, match=f"{name} (cannot be read|is not text)"):
        read(name, tmp_path)


def test_a_workbook_with_several_sheets_needs_one_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        (3 * CLEAN).to_excel(book, sheet_name="old")
        CLEAN.to_excel(book, sheet_name="new")
    with pytest.raises(InputError, match="Say which to read"):
        read("t.xlsx", tmp_path)
    assert_clean(read({"path": "t.xlsx", "sheet": "new"}, tmp_path))


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=6),
    st.text("aNµé0 ,;\"'-", min_size=1, max_size=6).map(str.strip).filter(bool),
    st.sampled_from([(",", "."), ("\t", "."), (";", ","), ("\t", ",")]),
)
def test_numbers_and_ids_survive_exactly(tmp_path_factory, values, subject, dialect):
    path, (separator, decimal) = tmp_path_factory.getbasetemp() / "any.csv", dialect
    ids = [f"{subject}{j}" for j in range(len(values))]
    pd.DataFrame({"id": ids, "a": values, "b": 0.5}).to_csv(path, sep=separator, decimal=decimal, index=False)
    cells = read_cells(path)
    assert list(cells["id"]) == ids
    assert to_numbers(cells[["a", "b"]], "any.csv")[:, 0].tolist() == values


def test_stated_codes_and_marks_settle_doubt(from_text):
    text = "id;a;b\ns1;1.234;-4\ns2;-9,0;2\ns3;<LOW>;1.000,5\n"
    frame = from_text(text, decimal=",", missing=[-9, "<low>"], not_missing=[-4])
    np.testing.assert_array_equal(frame, [[1234, -4], [np.nan, 2], [np.nan, 1000.5]])


def test_ordinary_values_are_not_taken_for_missing_codes(from_text):
    frame = from_text("id,age,change,contrast\ns1,62,-1,-1\ns2,99,-4,1\ns3,85,-2,1\ns4,90,3,-1\n")
    assert frame.notna().all(axis=None)


@pytest.mark.parametrize(
    ("rule", "expected"), [("limit", [8, 1700]), ("half", [4, 1700]), ("missing", [np.nan] * 2)]
)
def test_censored_cells_follow_the_rule(from_text, rule, expected):
    notes = Notes()
    frame = from_text("id,a\ns1,<8\ns2,> 1700\ns3,500\n", notes=notes, censored=rule)
    np.testing.assert_array_equal(frame["a"], [*expected, 500])
    assert notes.table().query("unit == 'cells'")["count"].tolist() == [2]


def test_rows_are_chosen_by_where_then_by_order(from_text):
    text = "id,visit,run,a\ns1,BL,2020-02-01,1\ns1,bl,2020-10-01,2\ns1,m12,2021-01-01,3\ns2,bl,,4\n"
    assert from_text(text, where={"VISIT": "bl"}, last="run").to_dict("list") == {"a": [2, 4]}
    assert from_text(text, where={"visit": ["bl", "m12"]}, first="run")["a"].tolist() == [1, 4]
    with pytest.raises(InputError, match=r"leaves no row.*Did you mean 'm12'"):
        from_text(text, where={"visit": "m1"})
    with pytest.raises(InputError, match="'01/10/2020' cannot be put in order"):
        from_text(text.replace("2020-10-01", "01/10/2020"), last="run")


def test_columns_are_kept_dropped_and_labelled(from_text, tmp_path):
    (tmp_path / "names.tsv").write_text("code\tname\nst29sv\tLeft-Hippocampus\n")
    text = "id,ST29SV,ST88SV,ST1TA,site\ns1,1,2,3,x\n"
    frame = from_text(text, labels="names.tsv", keep=["*SV", "st1ta"], drop="ST88SV")
    assert frame.to_dict("list") == {"Left-Hippocampus": [1], "ST1TA": [3]}
    with pytest.raises(InputError, match=r"no column 'ST28SV'. Did you mean 'ST"):
        from_text(text, keep="ST28SV")


def test_recode_and_derive_convert_units(from_text):
    text = "id,weight,unit,height (m)\ns1,200,LB,2\ns2,80,kg,2\ns3,,kg,2\n"
    derive, recode = {"bmi": "weight * unit / 'height (m)' ** 2"}, {"unit": {"lb": 0.45, "kg": 1}}
    np.testing.assert_allclose(
        from_text(text, recode=recode, derive=derive, keep="bmi")["bmi"], [22.5, 20, np.nan]
    )
    with pytest.raises(InputError, match="line 2, column 'unit': 'LB' is not in this column's `recode`"):
        from_text(text, recode={"unit": {"kg": 1}})
    for formula in ("weight.sum()", "print(weight)", "weight +", "2"):
        with pytest.raises(InputError, match="is not a formula"):
            from_text(text, derive={"x": formula}, keep="x")
    with pytest.raises(InputError, match="line 3: the formula of 'x' has no finite value"):
        from_text(text, derive={"x": "1 / (weight - 80)"}, keep="x")


def test_log_is_base_two_and_refuses_zero(from_text):
    assert from_text("id,a\ns1,8\n", log=True)["a"].tolist() == [3]
    with pytest.raises(InputError, match="'0' has no logarithm"):
        from_text("id,a\ns1,0\n", log=True)


def test_categories_are_encoded_and_encoded_alike_later(from_text):
    text = "id,sex,smokes,site,diet\ns1,Male,Yes,3,None\ns2,female,no,1,b\ns3,MALE.,,2,a\n"
    frame = from_text(text, "environment", categorical="site")
    encoded = encode(frame, Notes())
    expected = {"sex=male": [1, 0, 1], "smokes": [1, 0, np.nan], "site=2": [0, 0, 1], "site=3": [1, 0, 0]}
    expected |= {"diet=b": [0, 1, 0], "diet=none": [1, 0, 0]}
    np.testing.assert_equal(encoded.to_dict("list"), expected)
    for row in range(3):
        alone = encode_as(frame[row : row + 1], list(encoded))[list(encoded)]
        np.testing.assert_array_equal(alone, encoded[row : row + 1])
    with pytest.raises(InputError, match="categories other"):
        encode_as(frame[:1].assign(sex="other"), list(encoded))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["61", "sixty"], "'sixty' is not a finite number"),
        ([f"{j} kg" for j in range(8)], "8 different texts"),
    ],
)
def test_a_spoilt_quantity_is_not_taken_for_categories(from_text, cells, message):
    with pytest.raises(InputError, match=message):
        from_text("id,a\n" + "".join(f"s{j},{cell}\n" for j, cell in enumerate(cells)), "environment")


def test_an_olink_export_is_pivoted_without_its_controls(from_text):
    rows = [
        ("s2", 1, "IL6", "1,5"),
        ("s2", 2, "IL6", "2,5"),
        ("s1", 1, "IL6", "0,5"),
        ("s1", 3, "TNF", "-0,25"),
    ]
    rows += [("CONTROL_SAMPLE_AS 1", 1, "IL6", "9,5")] * 2
    text = "SampleID;Index;OlinkID;Assay;QC_Warning;NPX\n"
    text += "".join(f"{sample};1;OID{number};{assay};Pass;{npx}\n" for sample, number, assay, npx in rows)
    expected = {"IL6_OID1": [0.5, 1.5], "IL6_OID2": [np.nan, 2.5], "TNF": [-0.25, np.nan]}
    np.testing.assert_equal(from_text(text).to_dict("list"), expected)
    with pytest.raises(InputError, match="lines 5, 8: duplicate id 's1' with 'TNF'"):
        from_text(text + "s1;1;OID3;TNF;Pass;7\n")


def test_any_long_table_is_pivoted(from_text):
    long = CLEAN.reset_index().melt("subject")[::-1].to_csv(index=False)
    assert_clean(from_text(long, long={"feature": "variable", "value": "value"})[CLEAN.columns])


def test_files_of_a_list_join_by_subject_or_stack(tmp_path):
    for name, part in {"a": CLEAN.iloc[:, :1], "b": CLEAN.iloc[:1:-1, 1:], "c": CLEAN.iloc[:2, 1:]}.items():
        part.to_csv(tmp_path / f"{name}.csv")
    assert_clean(read(["a.csv", "b.csv", "c.csv"], tmp_path))
    (3 * CLEAN).to_csv(tmp_path / "d.csv")
    with pytest.raises(InputError, match=r"d.csv: column 'Ab 42' is in an earlier file.*`prefix`"):
        read(["a.csv", "d.csv"], tmp_path)
    assert read(["a.csv", {"path": "d.csv", "prefix": "csf "}], tmp_path).shape == (4, 4)


def test_a_cat12_table_loses_its_paths_and_totals(from_text):
    text = "names;lHip;rHip;TIV\n/scans/sub-01_T1w.nii;3,1;3,2;1500\nC:\\scans\\sub-02_T1w;NaN;2,9;1400\n"
    frame = from_text(text, "imaging")
    assert (list(frame.index), list(frame)) == (["sub-01_T1w", "sub-02_T1w"], ["lHip", "rHip"])
    frame = from_text(text, "imaging", id_pattern=r"(sub-\d+)", keep=["*Hip", "TIV"])
    assert (list(frame.index), list(frame)) == (["sub-01", "sub-02"], ["lHip", "rHip", "TIV"])


def test_real_freesurfer_tables_load_unedited(shared):
    files = sorted((shared / "reference/freesurfer").glob("*.tsv"))
    frame = read([str(file) for file in files], Path(), "imaging")
    expected = pd.concat([pd.read_csv(f, sep="\t", index_col=0) for f in files], axis=1)
    assert frame.shape == (20, 45 + 4 * 34)
    np.testing.assert_allclose(frame, expected.loc[frame.index, frame.columns], rtol=1e-15)
    assert all(
        "Vol" in name or "MeanThickness" in name for name in expected.columns.difference(frame.columns)
    )

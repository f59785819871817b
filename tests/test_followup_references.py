import gzip
import shutil
import zipfile
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pamacro.data.genes import Genes
from pamacro.errors import InputError
from pamacro.features import Variants
from pamacro.followup.annotation import gene_table
from pamacro.followup.enrichment import enrichment_table, view_enrichment
from pamacro.followup.phewas import Phewas
from pamacro.followup.selection import Feature
from pamacro.followup.status import Statuses
from pamacro.io.references.expression import read_brainspan, read_gtex
from pamacro.io.references.genes import read_gene_sets, read_genes
from pamacro.io.references.phewas import read_atlas, read_catalog

RS4420638 = Variants(*map(np.array, (["rs4420638"], ["19"], [45422946], ["G"], ["A"])))
CATALOG = (
    "SNPS\tDISEASE/TRAIT\tPVALUE_MLOG\tSTRONGEST SNP-RISK ALLELE\tMAPPED_TRAIT\n"
    'snp1\tA "quoted trait\t400\tsnp1-A\tfirst\n'
    'snp1\tA "quoted trait\t400\tsnp1-A\tsecond\n'
    "snp2 x snp1\tJoint trait\t6\tsnp2-C x snp1-?\t\n"
    "snp11\tAnother SNP's trait\t9\tsnp11-T\t\n"
)
ATLAS = (
    '"atlas ID","PMID","Year","Domain","Trait","P-value","N","EA","NEA"\n'
    '"1","BioRxiv","2018","Made up","Weak, made up","0.001","500","A","G"\n'
    '"2","BioRxiv","2018","Made up","Strong","2e-6","500","",""\n'
    '"3","BioRxiv","2018","Made up","Underflowed","0","500","G","A"\n'
)


@pytest.fixture
def write(tmp_path):
    def written(text, name="file.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return written


@pytest.fixture
def real(shared):
    return shared / "reference"


def test_rs4420638_maps_to_apoc1(real):
    genes = read_genes(real / "genes" / "glist-hg19_chr19.txt")
    genes.check_build(RS4420638, "GRCh37")
    table = gene_table([Feature("snp", "rs4420638", 0)], RS4420638, genes, 20_000, "hg19", Statuses())
    assert list(table.gene) == ["APOC1", "APOC1P1", "APOE", "TOMM40"]
    assert table[table.nearest][["gene", "distance"]].values.tolist() == [["APOC1", 340]]


def test_a_wrong_build_is_refused(real):
    hg38 = read_genes(real / "genes" / "gencode_hg38_ensg_chr19.txt")
    with pytest.raises(InputError, match="in the gene list, as in hg38"):
        hg38.check_build(RS4420638, "hg19")
    with pytest.raises(InputError, match="in the genotypes, as in hg19"):
        hg38.check_build(RS4420638, "hg38")
    hg38.check_build(replace(RS4420638, position=np.array([44919689])), "hg38")


def test_rs4420638_in_the_real_catalog(real):
    lookup = Phewas([Feature("snp", "GSA-rs4420638", 0), Feature("snp", "19:100", 1)], statuses := Statuses())
    lookup.catalog(partial(read_catalog, next((real / "gwas_catalog").glob("*.tsv"))), simulated=False)
    table = lookup.table()
    assert len(table) == 32
    assert not table.duplicated(["trait", "pubmed_id", "context"]).any()
    assert {"Alzheimer's disease", "LDL cholesterol", "HDL cholesterol", "Triglycerides"} <= set(table.trait)
    assert (table.trait[0], table.p_value[0] / 2e-178) == ("LDL cholesterol", pytest.approx(1))
    assert statuses.table().set_index("feature").status.to_dict() == {
        "GSA-rs4420638": "done",
        "19:100": "not applicable",
    }


def test_every_snp_of_the_real_catalog_is_read(real):
    file = next((real / "gwas_catalog").glob("*.tsv"))
    rows = pd.read_csv(file, sep="\t")
    lookup = Phewas([Feature("snp", name, 0) for name in rows.SNPS.unique()], Statuses())
    lookup.catalog(partial(read_catalog, file), simulated=False)
    table = lookup.table()
    assert len(table) == len(
        rows.drop_duplicates(["SNPS", "PUBMEDID", "DISEASE/TRAIT", "P-VALUE", "P-VALUE (TEXT)"])
    )
    assert table[table.p_value.isna()].context.str.startswith("<1 x 10-6").tolist() == [True, True]


def test_real_expression_files(real, tmp_path):
    file = real / "gtex" / "gtex_v7_median_tpm_50genes.gct"
    gtex = read_gtex(file, ["APOE", "TOMM40", "ENSG00000130208"])
    expected = pd.read_csv(file, sep="\t", skiprows=2, index_col="Description").drop(columns="Name")
    assert set(gtex.gene) == {"APOE", "ENSG00000130208"}
    assert gtex[gtex.gene != "APOE"].set_index("sample").value.to_dict() == expected.loc["APOC1"].to_dict()

    folder = real / "brainspan"
    table = read_brainspan(folder, ["WDR7", "APOE"])
    levels = pd.read_csv(folder / "expression_matrix.csv", header=None, index_col=0).loc[2]
    medians = levels.groupby(pd.read_csv(folder / "columns_metadata.csv").age.to_numpy()).median()
    assert table.set_index("sample").value.to_dict() == pytest.approx(medians.to_dict())
    assert (table["sample"].iloc[0], table["sample"].iloc[-1], table.samples.sum()) == (
        "8 pcw",
        "40 yrs",
        524,
    )
    archive = tmp_path / "brainspan.zip"
    shutil.make_archive(archive.with_suffix(""), "zip", real, "brainspan")
    pd.testing.assert_frame_equal(read_brainspan(archive, ["WDR7", "APOE"]), table)


def test_real_alzheimer_genes_are_enriched_for_alzheimers_disease(real):
    sets = read_gene_sets(real / "gene_sets" / "disgenet_v3_curated_ODbL.gmt")
    selected = {gene: gene for gene in ("APOE", "CLU", "PICALM", "BIN1", "CR1", "ABCA7")}
    best = enrichment_table(selected, set().union(*sets.values()), sets).iloc[0]
    assert len(sets) == 1158
    assert "Alzheimer" in best.gene_set
    assert best.q_value < 1e-4


PLACES = st.tuples(st.sampled_from(["1", "X"]), st.integers(1, 60))


@given(st.lists(st.tuples(PLACES, st.integers(0, 9)), min_size=1), st.lists(PLACES), st.integers(0, 9))
def test_nearby_genes_match_a_plain_search(spans, snps, window):
    rows = [(chromosome, start, start + size, f"g{j}") for j, ((chromosome, start), size) in enumerate(spans)]
    genes = Genes(pd.DataFrame(rows, columns=["chromosome", "start", "end", "gene"]))
    expected = {g for c, s, e, g in rows for home, at in snps if home == c and s - window <= at <= e + window}
    assert {gene for home, at in snps for gene in genes.near(home, at, at, window).gene} == expected
    assert genes.near_any(np.array([s[0] for s in snps]), np.array([s[1] for s in snps]), window) == expected


def test_a_gene_list_may_be_bed_with_a_header_and_repeats(write):
    genes = read_genes(
        write("\ufeffchrom\tstart\tend\tname\r\nchrX\t10\t20\tG1\t0\t+\r\n\r\n23 9e+01 95 G1\r\n")
    )
    assert genes.near("X", 88, 88, 100).values.tolist() == [["G1", 90, 95, 2]]


@pytest.mark.parametrize("packing", ["plain", "gzip", "zip"])
def test_catalog_rows_are_joined_and_matched_by_whole_id(write, packing):
    path = write(CATALOG)
    if packing == "gzip":
        path.write_bytes(gzip.compress(CATALOG.encode()))
    elif packing == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("associations.tsv", CATALOG)
    found = read_catalog(path, ["snp1", "snp3"])
    assert found["snp3"] == []
    assert [(a.trait, a.minus_log10_p, a.category, a.effect_allele, a.context) for a in found["snp1"]] == [
        ('A "quoted trait', 400, "first; second", "A", ""),
        ("Joint trait", 6, "", "", "(jointly: snp2-C x snp1-?)"),
    ]
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError):
        read_catalog(path, ["snp3"])


def test_atlas_exports_are_corrected_for_the_studies_searched(write):
    exports = {"one": write(ATLAS), "two": write(ATLAS.splitlines()[0], "empty.csv"), "other": write(ATLAS)}
    lookup = Phewas([Feature("snp", name, 0) for name in ("one", "two", "three")], statuses := Statuses())
    lookup.atlas({snp: partial(read_atlas, file) for snp, file in exports.items()}, 4756)
    assert lookup.table()[["trait", "significant"]].values.tolist() == [
        ["Underflowed", True],
        ["Strong", True],
        ["Weak, made up", False],
    ]
    assert list(statuses.table().status) == ["done", "no association", "not configured", "not applicable"]


def test_enrichment_needs_a_background():
    selected, statuses = {"G1": Feature("snp", "one", 0)}, Statuses()
    for candidates in ({"G1"}, {"G1", "G2"}):
        view_enrichment("snp", selected, candidates, {("Set", ""): {"G1"}}, statuses)
    assert list(statuses.table().status) == ["not applicable", "done"]


def test_gene_sets_as_enrichr_writes_them(write):
    assert read_gene_sets(write("Set A\t\tG1,1.0\tg2\t\r\n")) == {("Set A", ""): {"G1", "G2"}}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_genes, "1 10 20 G1\n1 ten 20 G2\n", "line 2: expected a chromosome"),
        (read_genes, "1\tNA\t20\tG1\n1\t10\t20\tG2\n", "line 1: expected a chromosome"),
        (read_genes, "1\t1 000\t2000\tG1\n", "line 1: expected a chromosome"),
        (read_genes, "", "lists no genes"),
        (read_gene_sets, "<html>Sign in</html>", "line 1: expected a name"),
        (read_atlas, ATLAS.replace("0.001", "7"), "line 2: the P-value '7'"),
        (read_atlas, ATLAS.replace("P-value", "Z"), "no column 'P-value'"),
        (lambda path: read_catalog(path, ["snp1"]), ATLAS, "lacks the columns"),
        (lambda path: read_catalog(path, ["snp1"]), CATALOG.splitlines()[0], "cut short"),
        (lambda path: read_catalog(path, ["snp1"]), CATALOG.replace("400", "big"), "line 2: PVALUE_MLOG"),
        (lambda path: read_gtex(path, ["G1"]), CATALOG, "not a GCT file"),
        (lambda path: read_gtex(path, ["G1"]), "#1.2\n2\t1\nName\tDescription\tT\nI1\tG1\t1\n", "says 2"),
        (lambda path: read_gtex(path, ["G1"]), "#1.2\n1\t1\nName\tDescription\tT\nI1\tG1\tx\n", "line 4"),
        (lambda path: read_brainspan(path, ["G1"]), "1,2,3\n", "BrainSpan's download"),
    ],
)
def test_a_faulty_reference_is_refused_with_its_place(write, read, text, message):
    with pytest.raises(InputError, match=message):
        read(write(text))

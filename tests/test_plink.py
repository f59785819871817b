"""Genotypes, filters and harmonisation, against PLINK itself and two other readers."""

import shlex
import shutil
import subprocess
from fractions import Fraction
from math import factorial

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from hypothesis import given
from hypothesis import strategies as st

from pamacro import Cohort
from pamacro.data.snp_filters import SnpFilters, hardy_weinberg
from pamacro.errors import InputError
from pamacro.features import Variants
from pamacro.io.genotypes.harmonise import match_snps
from pamacro.io.genotypes.plink import open_filesets, read_genotypes
from pamacro.io.genotypes.snp_selection import select_snps
from pamacro.io.notes import Notes

REAL = ["csf_alzheimer", "do_liver_proteome", "do_svenson2012", "hs_mice", "kg_apoe", "kg_genomewide"]


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def plink(prefix, out, *options):
    command = [tool("plink1.9"), "--bfile", prefix, "--keep-allele-order", "--allow-no-sex", "--out", out]
    subprocess.run([*command, "--memory", "512", "--threads", "1", *options], check=True, capture_output=True)


def dosages(subjects=11, snps=300, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.binomial(2, 0.4, (subjects, snps)).astype(float)
    return np.where(rng.random(values.shape) < 0.05, np.nan, values)


def write(prefix, values, **properties):
    subjects, snps = values.shape
    defaults = {
        "iid": [f"s{i}" for i in range(subjects)],
        "sid": [f"snp{j}" for j in range(snps)],
        "chromosome": ["1"] * snps,
        "bp_position": range(1, snps + 1),
        "allele_1": ["A"] * snps,
        "allele_2": ["G"] * snps,
    }
    to_bed(f"{prefix}.bed", values, properties=defaults | properties)
    return str(prefix)


def everything(genotypes):
    return genotypes.dosages(np.arange(genotypes.n_snps))


@pytest.mark.parametrize("name", REAL)
def test_dosages_and_filters_agree_with_plink(shared, tmp_path, name):
    prefix, out = shared / "data" / name / "genotypes", tmp_path / "out"
    genotypes, variants, subjects = read_genotypes([prefix])
    column = pd.Index(variants.id)

    plink(prefix, out, "--recode", "A-transpose")
    theirs = pd.read_csv(f"{out}.traw", sep="\t", index_col="SNP", engine="pyarrow").loc[column]
    np.testing.assert_array_equal(everything(genotypes), theirs.iloc[:, 5:].to_numpy(np.float32).T)
    assert list(variants.counted) == list(theirs["COUNTED"])
    assert list(theirs.columns[5:]) == [f"{subject}_{subject}" for subject in subjects]

    counts = genotypes.counts()
    plink(prefix, out, "--hardy")
    exact = pd.read_csv(f"{out}.hwe", sep=r"\s+", index_col="SNP")["P"][column]
    np.testing.assert_allclose(hardy_weinberg(counts), exact, rtol=6e-4, atol=1e-280)  # it prints four digits
    for maf, geno, hwe in [(0.01, 0.1, 0), (0.1, 0.01, 1e-3)]:
        options = f"--maf {maf} --geno {geno} --hwe {hwe} include-nonctrl --write-snplist"
        plink(prefix, out, *options.split())
        kept = out.with_suffix(".snplist").read_text().split()
        assert set(variants.id[SnpFilters(maf, geno, hwe).passes(counts)]) == set(kept)


def test_filters_agree_with_plink_on_their_thresholds(tmp_path):
    values = np.zeros((100, 60))
    for j in range(30):
        values[: j + 1, j], values[50:, 30 + j], values[:j, 30 + j] = 1, 1, np.nan
    genotypes, variants, _ = read_genotypes(prefix := write(tmp_path / "g", values))
    for maf, geno in [(0.035, 0.29), (0.07, 0.07), (0.14, 0.28)]:
        plink(prefix, prefix, "--maf", str(maf), "--geno", str(geno), "--write-snplist")
        kept = variants.id[SnpFilters(maf, geno).passes(genotypes.counts())]
        assert list(kept) == (tmp_path / "g.snplist").read_text().split()


@given(st.tuples(*[st.integers(0, 60)] * 3))
def test_hardy_weinberg_is_the_exact_sum(counts):
    none, one, two = counts
    a, b = 2 * none + one, 2 * two + one
    chance = {
        h: Fraction(2**h, factorial(h) * factorial((a - h) // 2) * factorial((b - h) // 2))
        for h in range(one % 2, min(a, b) + 1, 2)
    }
    expected = sum(p for p in chance.values() if p <= chance[one]) / sum(chance.values())
    assert hardy_weinberg(np.array([[*counts, 0]]))[0] == pytest.approx(float(expected), rel=1e-9, abs=0)


def test_split_shuffled_filesets_read_as_one_sorted_one(tmp_path):
    values, rng = dosages(snps=40), np.random.default_rng(1)
    for number, spelling in enumerate(["chr2", "Chr010", "23", "chrM"]):
        rows, snps = rng.permutation(11), 10 * number + rng.permutation(10)
        names = {"iid": [f"{i:03}" for i in rows], "sid": [f"snp{j}" for j in snps]}
        write(
            tmp_path / f"[{spelling}]",
            values[rows][:, snps],
            chromosome=[spelling] * 10,
            bp_position=snps,
            **names,
        )
    genotypes, variants, subjects = read_genotypes(tmp_path / "[*]")
    order = [*range(20), *range(30, 40), *range(20, 30)]
    assert list(variants.chromosome[::10]) == ["2", "10", "MT", "X"]
    assert list(variants.id) == [f"snp{j}" for j in order]
    np.testing.assert_array_equal(everything(genotypes)[np.argsort(subjects)], values[:, order])


def test_absent_subjects_and_snps_have_no_calls(tmp_path):
    values = dosages()
    files = open_filesets([write(tmp_path / "g", values)])
    packed = files.pack(["s9", "nobody", "s2"], np.array([5, -1, 3]), np.array([False, False, True]))
    expected = [
        [values[9, 5], np.nan, 2 - values[9, 3]],
        [np.nan] * 3,
        [values[2, 5], np.nan, 2 - values[2, 3]],
    ]
    np.testing.assert_array_equal(everything(packed), expected)


def test_every_snp_gets_a_short_id_of_its_own(tmp_path):
    alleles = ["A", "A", "T", "C" * 500, "C" * 501]
    prefix = write(tmp_path / "g", dosages(snps=5), sid=[".", "m", "m", ".", "."], allele_1=alleles)
    variants = read_genotypes(prefix)[1]
    assert list(variants.id[:3]) == ["1:1:A:G", "m@1:2:A:G", "m@1:3:G:T"]
    assert len(set(variants.counted[3:])) == 2
    assert variants.id.itemsize + variants.counted.itemsize <= 256
    with pytest.raises(InputError, match="occurs twice"):
        read_genotypes([prefix, prefix])


@pytest.mark.parametrize(
    ("suffix", "damage", "message"),
    [
        ("bed", lambda b: b[:-1], "g.bed has 902 bytes.*need 903.*truncated"),
        ("bed", lambda b: b"", "g.bed does not start"),
        ("bed", lambda b: b[:2] + b"\0" + b[3:], "--make-bed"),
        ("bim", lambda b: b.split(b"\n", 1)[1], "299 SNPs of g.bim"),
        ("bim", lambda b: b[:-5], "g.bim, line 300: expected six fields"),
        ("bim", lambda b: b"CHR SNP CM BP A1 A2\n" + b, "g.bim, line 1: the position 'BP'"),
        ("bim", lambda b: b"", "g.bim cannot be read"),
        ("fam", lambda b: b.split(b"\n", 1)[1], "more subjects than the 10 of g.fam"),
        ("fam", lambda b: b + b"0 extra 0 0 0 0\n", "no calls for the last of the 12 lines of g.fam"),
        ("fam", lambda b: b.replace(b"s3", b"s1"), "g.fam, lines 2, 4: duplicate id 's1'"),
    ],
)
def test_files_that_disagree_are_refused(tmp_path, suffix, damage, message):
    prefix, file = write(tmp_path / "g", dosages()), tmp_path / f"g.{suffix}"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=message):
        read_genotypes(prefix)


def test_filesets_with_other_subjects_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"b.fam and a.fam list different subjects, such as s11"):
        read_genotypes([write(tmp_path / "a", dosages()), write(tmp_path / "b", dosages(12))])


@pytest.mark.parametrize(
    ("export", "name"),
    [
        ("--export vcf bgz", "my g.vcf.gz"),
        ("--make-pgen", "my g"),
        ("--export bgen-1.2 ref-first", "my g.bgen"),
    ],
)
def test_the_suggested_conversion_works(tmp_path, export, name):
    values, small = dosages(), ["--memory", "640", "--threads", "1"]
    source = write(tmp_path / "source", values)
    command = [tool("plink2"), "--bfile", source, *export.split(), "--out", tmp_path / "my g", *small]
    subprocess.run(command, check=True, capture_output=True)
    with pytest.raises(InputError, match="not in PLINK 1 format") as error:
        read_genotypes(tmp_path / name)
    subprocess.run([*shlex.split(str(error.value).splitlines()[-1]), *small], check=True, capture_output=True)
    np.testing.assert_array_equal(everything(read_genotypes(tmp_path / "my g")[0]), values)


def snps_of(text):
    rows = [entry.split(":") for entry in text.split()]
    ids, positions, counted, other = map(np.array, zip(*rows, strict=True))
    return Variants(ids, np.full(len(rows), "1"), positions.astype(int), counted, other)


def test_snps_are_matched_by_id_allele_and_strand():
    target = snps_of("a:1:A:G b:2:A:G c:3:A:T d:4:A:G e:5:A:G f:6:A:G g:7:B:other h:8:A:G i:9:A:G")
    source = "b:1:G:A a:2:A:G c:3:T:A d:4:A:C f:5:0:A g:6:other:B"
    snps, flip = match_snps(target, snps_of(source), "", Notes())
    assert (list(snps), list(np.flatnonzero(flip))) == ([1, 0, 2, -1, -1, 4, 5, -1, -1], [1, 2, 5, 6])
    # Once some SNPs are on the other strand, an A/T SNP cannot be told.
    snps, flip = match_snps(target, snps_of(f"{source} h:7:T:C i:8:C:T"), "", Notes())
    assert (list(snps), list(np.flatnonzero(flip))) == ([1, 0, -1, -1, -1, 4, 5, 6, 7], [1, 5, 6, 8])


def test_snps_with_other_ids_are_matched_by_position():
    target = snps_of("a:10:A:G b:20:A:G c:30:A:G")
    assert list(match_snps(target, snps_of("x:20:G:A y:30:A:G z:30:A:C"), "", Notes())[0]) == [-1, 0, -1]
    with pytest.raises(InputError, match=r"second shares no SNP.*x against a, b, c"):
        match_snps(target, snps_of("x:21:A:G"), "second", Notes())


def test_extract_and_regions_select_snps(tmp_path):
    prefix = write(tmp_path / "g", dosages(snps=9), chromosome=["1"] * 6 + ["2", "2", "X"])
    variants = read_genotypes(prefix)[1]
    (tmp_path / "list").write_text("\ufeffsnp0\r\nabsent\r\n", encoding="utf-8")

    def chosen(**filters):
        defaults = {"extract": None, "regions": [], "autosomes_only": False}
        return list(select_snps(variants, defaults | filters, Notes()))

    assert chosen(extract=tmp_path / "list", regions=["chr1:3-4", 23]) == [0, 2, 3, 8]
    assert chosen(autosomes_only=True) == list(range(8))
    with pytest.raises(InputError, match="no SNP lies in 2:100-200"):
        chosen(regions=["2:100-200"])


@pytest.mark.filterwarnings("ignore")
def test_pandas_plink_arrays_give_the_same_cohort(tmp_path):
    pandas_plink = pytest.importorskip("pandas_plink")
    values, ids = dosages(snps=6), [f"{i:03}" for i in range(11)]
    places = {"chromosome": list("212121"), "bp_position": [5, 9, 4, 8, 3, 7], "allele_1": list("ACTACT")}
    prefix = write(tmp_path / "g", values, iid=ids, **places)
    genotypes, variants, _ = read_genotypes(prefix)
    scores = pd.DataFrame({"score": range(11)}, ids)[::-1]
    cohort = Cohort(pandas_plink.read_plink1_bin(f"{prefix}.bed", verbose=False), scores=scores)
    np.testing.assert_array_equal(everything(cohort.genotypes), everything(genotypes))
    np.testing.assert_equal(vars(cohort.variants), vars(variants))
    assert cohort.scores.values[:, 0].tolist() == list(range(11))

"""The packed scan against dense NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pamacro.data import packed
from pamacro.data.genotypes import TILE, Genotypes, StandardSnps
from pamacro.data.preprocessing import inverse_sd
from pamacro.errors import InputError


def standard(genotypes):
    mean, variance = genotypes.moments(genotypes.counts())
    return StandardSnps(genotypes, mean, inverse_sd(variance), np.zeros(len(mean)))


def dosages(rng, subjects, snps, missing):
    values = rng.binomial(2, rng.uniform(0, 1, snps), (subjects, snps)).astype(float)
    return np.where(rng.random(values.shape) < missing, np.nan, values)


@given(
    st.integers(0, 10**6),
    st.integers(3, 300),
    st.integers(1, 40),
    st.sampled_from([0, 0.02, 0.6]),
    st.booleans(),
)
def test_the_scan_of_any_subjects_equals_the_dense_product(seed, subjects, width, missing, fractional):
    rng = np.random.default_rng(seed)
    values = dosages(rng, subjects, 37, missing) * (0.9 if fractional else 1)
    rows = rng.permutation(subjects)[: max(2, subjects * 2 // 3)]
    snps, sides = standard(Genotypes.from_dosages(values).take(rows)), rng.normal(size=(len(rows), width))
    masked = np.ma.masked_invalid(values[rows])
    centred = (masked - masked.mean(axis=0)).filled(0)
    expected = centred / np.where(centred.std(axis=0) > 1e-6, centred.std(axis=0), np.inf)
    np.testing.assert_allclose(snps.columns(np.arange(37)), expected, atol=1e-10)
    np.testing.assert_allclose(snps.covariances(sides), expected.T @ sides / len(rows), atol=1e-5)


def test_a_result_depends_on_no_other_snp_side_or_thread():
    rng = np.random.default_rng(0)
    snps, sides = (
        standard(Genotypes.from_dosages(dosages(rng, 150, TILE + 500, 0.01))),
        rng.normal(size=(150, 35)),
    )
    whole = snps.covariances(sides)
    np.testing.assert_array_equal(snps.covariances(sides, threads=2), whole)
    np.testing.assert_array_equal(
        snps.multiplier(sides[:, 14:19])(slice(4000, 4200)), whole[4000:4200, 14:19]
    )


def test_repacking_selects_flips_and_blanks():
    values = dosages(np.random.default_rng(1), 11, 5, 0.2)
    rows = np.array([9, 0, 4, 5, 10])
    stored = packed.repack(
        Genotypes.from_dosages(values).stored, np.array([3, -1, 0]), rows, np.array([0, 0, 1], bool)
    )
    expected = np.column_stack([values[rows, 3], np.full(5, np.nan), 2 - values[rows, 0]])
    np.testing.assert_array_equal(Genotypes(stored, np.arange(5)).dosages(np.arange(3)), expected)


@pytest.mark.parametrize("code, kind", [(np.inf, float), (-127, np.int8), (-9, int), (-1, float), (3, int)])
def test_a_missing_code_is_not_fitted_as_a_dosage(code, kind):
    with pytest.raises(InputError, match="NaN for a missing call"):
        Genotypes.from_dosages(np.array([[0, 1], [2, code]], kind))

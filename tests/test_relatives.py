"""Relatives in the folds, and the genotype components of held-out subjects."""

import shutil
import subprocess

import numpy as np
import pytest

from pamacro import Cohort, outer_folds
from pamacro.data.cohort import Study
from pamacro.data.folds import nested_folds
from pamacro.data.preprocessing import Training
from pamacro.data.relatives import SECOND_DEGREE, related_pairs, with_families
from pamacro.io.genotypes.plink import read_genotypes


def people(count, rng):
    """Subjects × the two haplotypes × SNPs."""
    return rng.random((count, 2, 3000)) < np.linspace(0.1, 0.5, 3000)


def child(mother, father, rng):
    return np.array([np.where(rng.random(3000) < 0.5, *parent) for parent in (mother, father)])


@pytest.mark.skipif(not shutil.which("plink2"), reason="plink2 is not on PATH")
def test_kinship_matches_plink(shared, tmp_path):
    prefix = shared / "data" / "do_svenson2012" / "genotypes"
    command = ["plink2", "--bfile", prefix, "--make-king", "square", "--threads", "1", "--memory", "700"]
    subprocess.run([*command, "--out", tmp_path / "x"], check=True, capture_output=True)
    genotypes, theirs = read_genotypes(prefix)[0], np.loadtxt(tmp_path / "x.king")
    pairs, kinship = related_pairs([genotypes], np.arange(genotypes.n_snps))
    assert kinship == pytest.approx(theirs[*pairs.T], abs=1e-4)
    assert len(pairs) == np.count_nonzero(np.triu(theirs, 1) > SECOND_DEGREE) > 10


def test_duplicates_and_relatives_share_a_fold_with_their_groups_and_leave_with_a_test_subject():
    rng = np.random.default_rng(0)
    genomes, others = people(100, rng), people(20, rng)
    genomes[1], genomes[12] = genomes[0], child(genomes[10], genomes[11], rng)
    others[0] = child(genomes[50], others[1], rng)
    dosages = genomes.sum(axis=1).astype(float)
    dosages[90:] = np.nan  # the ungenotyped are not each other's duplicates
    cohort = Cohort(dosages, scores=rng.random(100), groups=np.where(np.arange(100) == 2, 1, np.arange(100)))
    study = with_families(Study(cohort, (Cohort(others.sum(axis=1)),)), 5)
    assert len(set(study.cohort.blocks)) == 96 and study.cohort.families.apart == 0
    folds = nested_folds(study.cohort).values()
    for _, held_out in [*outer_folds(cohort), *(split for fold in folds for split in fold.inner)]:
        assert all(np.isin(family, held_out).sum() in (0, 3) for family in ([0, 1, 2], [10, 11, 12]))
    assert len(study.training(np.delete(np.arange(100), 50)).unlabelled[0]) == 18


def test_a_pedigree_too_large_for_the_folds_is_cut_and_says_so():
    rng = np.random.default_rng(0)
    genomes = list(people(1, rng))
    for spouse in people(59, rng):
        genomes.append(child(genomes[-1], spouse, rng))
    cohort = with_families(Study(Cohort(np.sum(genomes, axis=1), scores=rng.random(60))), 5).cohort
    assert np.unique(cohort.blocks, return_counts=True)[1].max() <= 6 and cohort.families.apart > 0
    assert all(8 <= len(test) <= 16 for _, test in outer_folds(cohort))


def test_held_out_subjects_have_components_on_the_training_scale(shared):
    genotypes, variants, subjects = read_genotypes(shared / "data" / "kg_genomewide" / "genotypes")
    cohort = Cohort(genotypes, scores=np.arange(len(subjects)), variants=variants, ancestry_components=3)
    order = np.random.default_rng(0).permutation(len(cohort))
    training = Training.of(Study(cohort.take(order[:80])))
    held_out = training.preprocessing.apply(cohort.take(order[80:])).basis
    assert training.preprocessing.shrinkage.max() < 0.8
    np.testing.assert_allclose(training.design.basis.T @ training.design.basis / 80, np.eye(4), atol=1e-8)
    assert np.sqrt(np.linalg.eigvalsh(np.cov(held_out[:, 1:].T))[1:]) == pytest.approx([1, 1], abs=0.15)

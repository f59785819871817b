"""Genotype files, and the choice and matching of their SNPs."""

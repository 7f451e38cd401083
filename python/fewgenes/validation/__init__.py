"""Permutation tests and cross-validation."""

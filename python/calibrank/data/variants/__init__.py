"""Variants: their keys, ClinVar, and the join of a score table with its truth."""

"""A score for each gene set in each sample of a matrix."""

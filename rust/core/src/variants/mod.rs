//! Variant keys, and the join of a score file with labelled variants.

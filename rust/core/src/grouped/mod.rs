//! Rows in groups: their ranks, and where the true ones stand.

//! Local likelihood ratios of a score, and the thresholds that follow from them.

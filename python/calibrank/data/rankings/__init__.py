"""Rankings: ids and scores, with repeats collapsed and the controls matched."""

"""Does this risk model predict well? Whether it does so for the right reasons is `calibrank.mechanism`'s question."""

"""The bootstrap and the matched null, for any metric."""

"""Options, checks, findings and results."""

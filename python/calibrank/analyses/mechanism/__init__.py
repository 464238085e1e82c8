"""Is this risk model right for the right reasons? These results are never mixed with predictive skill."""

"""Many rankings against many gene sets."""

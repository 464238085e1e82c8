"""From files and frames to borrowed columns."""

"""Each number, with its formula and its source."""

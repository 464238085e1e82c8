"""Gene sets, and how their ids meet the ids of a ranking."""

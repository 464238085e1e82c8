"""Tables that are not held in memory. They run the same jobs as any other table, a batch at a time."""

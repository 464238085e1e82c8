"""`calibrank score`."""

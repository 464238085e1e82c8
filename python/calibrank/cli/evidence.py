"""`calibrank evidence`."""

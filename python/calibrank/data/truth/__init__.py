"""Scored rows joined to what is known to be true of them."""

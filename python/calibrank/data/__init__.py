"""Typed inputs: samples, rankings, keys and gene sets."""

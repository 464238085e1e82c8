"""Frames, files and clusters behind one interface. Nothing here knows of genes."""

"""Matrices: AnnData, .h5ad files, SciPy's sparse formats, arrays and wide tables, as blocks of rows."""

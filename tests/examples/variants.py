"""Synthetic files with the names and layouts of the published ones."""

from pathlib import Path

import variant_files

table = variant_files.variants()
variant_files.clinvar(Path("clinvar.vcf.gz"), table)
variant_files.alphamissense(Path("AlphaMissense_hg38.tsv.gz"), table)
variant_files.dbnsfp(Path("dbNSFP.gz"), table)

"""Synthetic files in the layouts in which variant scores and ClinVar are published."""

import struct
import zipfile
import zlib

import numpy as np
import pandas as pd


def bgzip(content, block=65280, level=6):
    """As the bgzip program writes it, with the empty block at the end."""
    blocks = []
    for part in [*(content[at : at + block] for at in range(0, len(content), block)), b""]:
        packed = zlib.compress(part, level, -15)
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
        blocks.append(header + packed + struct.pack("<II", zlib.crc32(part), len(part)))
    return b"".join(blocks)


REVIEWS = [
    "no_assertion_criteria_provided",
    "criteria_provided,_single_submitter",
    "criteria_provided,_multiple_submitters,_no_conflicts",
    "reviewed_by_expert_panel",
    "practice_guideline",
]
CLASSES = {
    "Pathogenic": 1,
    "Likely_pathogenic": 1,
    "Pathogenic/Likely_pathogenic": 1,
    "Benign": 0,
    "Likely_benign": 0,
    "Benign/Likely_benign": 0,
    "Uncertain_significance": np.nan,
    "Conflicting_classifications_of_pathogenicity": np.nan,
    "Pathogenic,_low_penetrance": np.nan,
}
CLINVAR_HEADER = """##fileformat=VCFv4.1
##source=synthetic
##reference=GRCh38
##INFO=<ID=ALLELEID,Number=1,Type=Integer,Description="An id, with Type=Flag in its description">
##INFO=<ID=CLNREVSTAT,Number=.,Type=String,Description="The review status">
##INFO=<ID=CLNSIG,Number=.,Type=String,Description="The classification">
##INFO=<ID=CLNSIGCONF,Number=.,Type=String,Description="Classifications in conflict">
##INFO=<ID=GENEINFO,Number=1,Type=String,Description="Genes, as symbol:id|symbol:id">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO
"""


def variants(n_sites=2000, seed=0):
    """Every change of some bases, with a class, a score from 0 to 1, and whether ClinVar lists it."""
    random, n = np.random.default_rng(seed), 3 * n_sites
    site, base = np.arange(n) // 3, np.repeat(random.integers(4, size=n_sites), 3)
    kind = random.choice(list(CLASSES), n)
    label = np.array([CLASSES[name] for name in kind])
    merit = random.normal(np.nan_to_num(2.5 * label, nan=1.25) - 1.25)
    return pd.DataFrame(
        {
            "chrom": np.array(["1", "2", "17", "X"])[site * 4 // n_sites],
            "pos": 100_000 + site,
            "ref": np.array(list("ACGT"))[base],
            "alt": np.array(list("ACGT"))[(base + 1 + np.arange(n) % 3) % 4],
            "hg19": 100_137 + site,
            "gene": [f"GENE{number}" for number in site // 100],
            "kind": kind,
            "label": label,
            "stars": random.choice(5, n, p=[0.1, 0.5, 0.3, 0.05, 0.05]),
            "listed": random.random(n) < 0.6,
            "score": (1 / (1 + np.exp(-merit))).round(3),
        }
    )


def _write(path, header, lines):
    path.write_bytes(bgzip((header + "".join(f"{line}\n" for line in lines)).encode(), level=1))
    return path


def clinvar(path, table):
    info = "ALLELEID={0.Index};CLNREVSTAT={1};CLNSIGCONF=Benign(1);CLNSIG={0.kind};GENEINFO={0.gene}:7|NEXT:8"
    rows = table[table.listed].itertuples()
    lines = (f"{v.chrom}\t{v.pos}\t{v.Index}\t{v.ref}\t{v.alt}\t.\t.\t{info.format(v, REVIEWS[v.stars])}" for v in rows)
    return _write(path, CLINVAR_HEADER, lines)


def alphamissense(path, table):
    names = "#CHROM POS REF ALT genome uniprot_id transcript_id protein_variant am_pathogenicity am_class\n"
    lines = (
        f"chr{v.chrom}\t{v.pos}\t{v.ref}\t{v.alt}\thg38\tQ00000\tENST1.4\tV2L\t{v.score}\tambiguous"
        for v in table.itertuples()
    )
    return _write(path, "# Synthetic scores\n#\n# In the layout of AlphaMissense\n" + names.replace(" ", "\t"), lines)


def cadd(path, table):
    lines = (
        f"{v.chrom}\t{v.pos}\t{v.ref}\t{v.alt}\t{v.score - 0.5:.6f}\t{40 * v.score:.2f}" for v in table.itertuples()
    )
    return _write(path, "## Synthetic scores in the layout of CADD\n#Chrom\tPos\tRef\tAlt\tRawScore\tPHRED\n", lines)


def revel(path, table):
    """A row for each transcript, in a zip file. Some rows have no position in GRCh38."""
    lines = ["chr,hg19_pos,grch38_pos,ref,alt,aaref,aaalt,REVEL,Ensembl_transcriptid"]
    for v in table.itertuples():
        lines += [
            f"{v.chrom},{v.hg19},{v.pos},{v.ref},{v.alt},T,M,{score:.3f},ENST1;ENST2"
            for score in (v.score / 2, v.score)
        ]
    lines.append("X,5,.,A,C,T,M,0.500,ENST3")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("revel_with_transcript_ids", "\n".join(lines) + "\n")
    return path


def dbnsfp(path, table):
    """A value for each transcript, which the first rows do not show."""
    names = "#chr pos(1-based) ref alt aaref aaalt rs_dbSNP hg19_chr hg19_pos(1-based) hg18_chr hg18_pos(1-based) genename SIFT_score REVEL_score GERP++_RS\n"
    lines = (
        f"{v.chrom} {v.pos} {v.ref} {v.alt} M L . {v.chrom} {v.hg19} . . "
        + (
            f"{v.gene} {1 - v.score:.3f} {v.score} ."
            if v.Index < 1500
            else f"{v.gene};{v.gene};{v.gene} 1.0;{1 - v.score:.3f};. {v.score / 2:.3f};.;{v.score} 2.5"
        )
        for v in table.itertuples()
    )
    return _write(path, names.replace(" ", "\t"), (line.replace(" ", "\t") for line in lines))

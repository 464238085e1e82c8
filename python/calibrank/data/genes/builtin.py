"""The three control sets that come with calibrank."""

from __future__ import annotations

from functools import cache

from calibrank.base.errors import InputError
from calibrank.data.genes.sets import GeneSet

# Each symbol is followed by the number of its Ensembl gene id.
_MEMBERS = {
    "omim_usher": """
        MYO7A 137474  USH1C 6611  CDH23 107736  PCDH15 150275  USH1G 182040  CIB2 136425  USH2A 42781
        ADGRV1 164199  WHRN 95397  CLRN1 163646""",
    "syscilia_scgs_v2": """
        IFT88 32742  IFT140 187535  IFT172 138002  BBS1 174483  BBS2 125124  BBS4 140463  BBS5 163093  BBS7 138686
        BBS9 122507  BBS10 179941  RPGRIP1L 103494  CEP290 198707  ARL13B 169379  INPP5E 148384  TMEM67 164953
        CC2D2A 48342  NPHP1 144061  NPHP3 113971  NPHP4 131697  RPGR 156313  CEP164 110274  OFD1 46651  MKS1 11143
        TCTN1 204852  TCTN2 168778  TMEM216 187049  TMEM231 205084  TMEM138 149483""",
    "housekeeping": """
        RPL13A 142541  RPL32 144713  RPLP0 89157  GAPDH 111640  ACTB 75624  B2M 166710  HPRT1 165704  TBP 112592
        SDHA 73578  PGK1 102144  PPIA 196262  UBC 150991  YWHAZ 164924""",
}
_FORMER_SYMBOLS = {"ADGRV1": ("GPR98",), "WHRN": ("DFNB31",), "BBS10": ("C12orf58",), "TCTN2": ("C12orf38",)}
_CITATIONS = {
    "omim_usher": (
        "Usher syndrome genes from OMIM, as the Usher pipeline (gbanyan/usher-exploring) lists them. CIB2's link to "
        "the syndrome has been refuted (Booth et al., PMID 29112224); it stays so that results compare."
    ),
    "syscilia_scgs_v2": (
        "A 28-gene core that the Usher pipeline chose, not the 686-gene SYSCILIA gold standard "
        "(Vasquez, van Dam and Wheway 2021, doi:10.1091/mbc.E21-05-0226)."
    ),
    "housekeeping": (
        "Classic reference genes. The Usher pipeline credits Eisenberg and Levanon 2013, but only PGK1, RPL32, SDHA "
        "and UBC are among that paper's 3,804 genes."
    ),
}

BUILTIN_NAMES = tuple(_MEMBERS)


@cache
def _other_ids(name: str) -> dict[str, tuple[str, ...]]:
    words = _MEMBERS[name].split()
    return {
        symbol: (f"ENSG{int(number):011}", *_FORMER_SYMBOLS.get(symbol, ()))
        for symbol, number in zip(words[::2], words[1::2], strict=True)
    }


def builtin_set(name: str) -> GeneSet:
    """One of `BUILTIN_NAMES`, with its citation. Its genes also match by Ensembl id and former symbol."""
    if name not in _MEMBERS:
        raise InputError(f"There is no built-in set {name!r}. Choose from {', '.join(BUILTIN_NAMES)}.")
    other_ids = _other_ids(name)
    return GeneSet(list(other_ids), name, citations={name: _CITATIONS[name]}, other_ids=other_ids)

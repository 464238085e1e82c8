"""ClinVar's words for a classification and for its review."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from calibrank._core import Numbers, Texts
from calibrank.data.variants.coded import Coded

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.sources.source import Source

_PATHOGENIC, _BENIGN = {"pathogenic", "likely pathogenic"}, {"benign", "likely benign"}
_OTHER_TERMS = re.compile(
    r"uncertain|vus|conflicting|not provided|no classification|no interpretation|drug response|risk factor|association"
    r"|protective|affects|confers sensitivity|other$|low penetrance|(likely|established) risk allele|[.-]$"
)
_MENTIONS_CLASS = re.compile("pathogenic|benign", re.IGNORECASE).search
_STARS = {
    "practice guideline": 4,
    "reviewed by expert panel": 3,
    "criteria provided multiple submitters": 2,
    "criteria provided": 1,
}


def label_column(table: Source) -> str | None:
    return table.lookup("CLNSIG")


def review_column(table: Source) -> str | None:
    names = ("CLNREVSTAT", "ReviewStatus", "clinvar_review")
    return next(filter(None, map(table.lookup, names)), None)


def gene_column(table: Source) -> str | None:
    return table.lookup("GENEINFO")


def first_gene(gene_info: str) -> str:
    """BRCA1, of `BRCA1:672|NBR2:10230`."""
    return gene_info.partition("|")[0].rsplit(":", 1)[0]


def _terms(text: str) -> list[str]:
    words = re.sub(r"[\s_]+|(?<=\w)-(?=\w)", " ", text.casefold())
    return [term.strip() for term in re.split(r"[/|,;&]", words)]


def classified(label: str) -> float:
    """1 for pathogenic, 0 for benign, and NaN for any other."""
    terms = set(_terms(label))
    return 1.0 if terms <= _PATHOGENIC else 0.0 if terms <= _BENIGN else np.nan


def classes(labels: Sequence[str]) -> list[float] | None:
    """Each of a column's distinct labels, classified. None if they are not ClinVar's words.

    Benign and malignant are not: there one class would be left out in silence.
    """
    others = {term for label in labels for term in _terms(label)} - _PATHOGENIC - _BENIGN
    are_clinical = has_both_classes(labels) or (labels and all(map(_OTHER_TERMS.match, others)))
    return list(map(classified, labels)) if are_clinical else None


def has_both_classes(labels: Sequence[str]) -> bool:
    # The labels may be a whole column of ids, which are not worth classifying.
    return {0, 1} <= {classified(label) for label in labels if _MENTIONS_CLASS(label)}


def clinical_labels(texts: Texts) -> Numbers | None:
    """As `classes`, for a column."""
    labels = Coded.of(texts)
    values = classes(labels.names)
    return None if values is None else Numbers.from_numpy(labels.mapped(values, np.nan), None, "the labels")


def has_stars(reviews: Coded, least: int) -> NDArray[np.bool_]:
    return reviews.mapped([stars(name) >= least for name in reviews.names], False)


def stars(review: str) -> int:
    words = " ".join(_terms(review))
    return next((count for start, count in _STARS.items() if words.startswith(start)), 0)

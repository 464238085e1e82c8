"""The ids of a table that come closest to controls that it lacks."""

from __future__ import annotations

import re
from collections.abc import Sequence

from calibrank._core import Texts


def near_misses(missing: Sequence[str], ids: Texts) -> dict[str, str]:
    """For those of `missing` that have one, the closest of `ids`. The closest pairs come first."""
    distinct, found = ids.distinct(), {}
    for control in missing[:20]:
        pattern = re.compile(r"(?<![^\W_])" + r"[\W_]*".join(re.findall(r"[^\W_]+", control)) + r"(?![^\W_])", re.I)
        if closest := next((gene for gene in distinct if gene != control and pattern.search(gene)), None):
            found[control] = closest
    return found

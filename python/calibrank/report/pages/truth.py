"""What matched the truth, for every report on scores against one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from calibrank.report.document import Grid, Section


def matching(counts: Mapping[str, int], notes: Sequence[str]) -> Section:
    rows = [[reason.replace("_", " ").capitalize(), f"{n:,}"] for reason, n in counts.items()]
    is_plain = set(counts) <= {"rows", "true_rows", "false_rows"} and not notes
    return Section("What matched", [Grid(["", "Count"], rows)], note=" ".join(notes), brief=not is_plain)

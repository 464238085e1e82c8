from ._columns import Numbers

def direction_counts(expected: Numbers, observed: Numbers, skip: Numbers | None) -> tuple[int, int]:
    """Rows tested and rows correct."""

def direction_weights(
    expected: Numbers, observed: Numbers, skip: Numbers | None, effect: Numbers | None, severity: Numbers | None
) -> tuple[float, float]:
    """The summed weight |effect| * severity of the tested rows and of the correct ones."""

def change_counts(before: Numbers, after: Numbers, tolerance: float) -> tuple[int, int, int]:
    """Rows that rose by more than `tolerance`, fell by more, and did neither."""

def are_distinct_ids(items: tuple[object, ...]) -> bool:
    """Whether the items are different strings, none of which is empty or may have space around it."""

"""A column of outcomes as 0 and 1, whichever two labels it has."""

from __future__ import annotations

from typing import Any

from calibrank._core import NO_ID, Numbers
from calibrank.base.errors import InputError
from calibrank.sources.columns import as_numbers, as_texts, column_kind
from calibrank.sources.source import Outcome, Role, show_names


def outcome_role(event: Any) -> Role:
    return "any" if event is None else Outcome(str(event))


def one_event(event: Any, pos_label: Any) -> Any:
    """`pos_label` is scikit-learn's name for `event`."""
    if event is not None and pos_label is not None and _label_text(event) != _label_text(pos_label):
        raise InputError(f"event={event!r} and pos_label={pos_label!r} both name the positive label. Give only one.")
    return pos_label if event is None else event


def _label_text(label: Any) -> str:
    """A label as a column of labels would spell it: True, 1 and 1.0 are all "1"."""
    return as_texts([label], "event").to_list()[0] or ""


def read_outcomes(column: Any, name: str, event: Any) -> tuple[Numbers, frozenset[str]]:
    """The outcomes as 0 and 1, and the labels that were seen if `event` names the positive one."""
    if event is None:
        try:
            return as_numbers(column, name), frozenset()
        except InputError as error:
            if "must hold numbers" not in str(error) or column_kind(column) != "text":
                raise
            labels = show_names(as_texts(column, name).distinct()[:3])
            # A scorer chooses the column of predict_proba by pos_label alone, so event= there may reverse the score.
            raise InputError(
                f"{name} holds labels ({labels}). Name the positive one: pos_label= in a metric or a scikit-learn "
                "scorer, event= (--event) for a table."
            ) from error
    codes, labels_seen = as_texts(column, name).factorize()
    if len(labels_seen) > 2:
        row = int((codes == 2).argmax())
        raise InputError(
            f"{name} must have two labels, but row {row} (counting from 0) has a third: {labels_seen[2]!r}, after "
            f"{show_names(labels_seen[:2])}. Recode it, or leave those rows out."
        )
    wanted = _event_among(labels_seen, event)
    is_event = codes == (NO_ID - 1 if wanted is None else labels_seen.index(wanted))
    return Numbers.from_numpy(is_event, codes == NO_ID, name), frozenset(labels_seen)


def _event_among(labels: tuple[str, ...] | frozenset[str], event: Any) -> str | None:
    text = _label_text(event)
    # A file's TRUE and FALSE are read as bool, and a command line can only name them as text.
    spellings = text, {"true": "1", "false": "0"}.get(text.lower()), text.removesuffix(".0")
    return next((spelling for spelling in spellings if spelling in labels), None)


def check_labels(labels: frozenset[str], name: str, event: Any) -> None:
    if event is not None and len(labels) > 2:
        raise InputError(f"{name} must have two labels, but has {show_names(sorted(labels))}. Recode it.")
    # As in scikit-learn, a sample of 0 and 1 may lack the class that is named.
    if (
        event is not None
        and labels
        and _event_among(labels | {"0", "1"} if labels <= {"0", "1"} else labels, event) is None
    ):
        raise InputError(f"The event {event!r} is not among the labels of {name}: {show_names(sorted(labels))}.")

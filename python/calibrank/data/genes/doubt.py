"""What a file of genes leaves for a ranking to settle."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from calibrank.base.input_file import InputFile


@dataclass(frozen=True)
class Doubt:
    """Cells of a file that were taken as headings or descriptions, but are genes if a ranking has most of them."""

    ids: Mapping[str, str]
    """By the source that each would begin."""
    is_heading: bool
    """Whether they read so plainly as a heading that only the very same id shows otherwise."""
    file: InputFile
    note: str
    note_if_genes: str

    def moved(self, names: Mapping[str, str]) -> Doubt:
        """For the sources that are kept, under their new names."""
        return replace(self, ids={names[source]: gene for source, gene in self.ids.items() if source in names})

    def are_genes(self, matches: Mapping[str, str]) -> bool:
        """`matches` has the ranking's id for each doubtful cell that it holds."""
        held = (gene in matches and (matches[gene] == gene or not self.is_heading) for gene in self.ids.values())
        return 2 * sum(held) >= len(self.ids)

    def noted_as_genes(self, file: InputFile) -> InputFile:
        """A copy of the record if it is this file's, since the set may serve another ranking too."""
        if file.path != self.file.path or self.note not in file.notes:
            return file
        other = copy(file)
        other.notes = [self.note_if_genes if note == self.note else note for note in file.notes]
        return other

from typing import ClassVar, final

import numpy as np
from numpy.typing import NDArray

from ._columns import Texts

BGZIP_BLOCK_BYTES: int

@final
class Inflated:
    @property
    def consumed(self) -> int: ...
    @property
    def written(self) -> int: ...
    @property
    def at_end_mark(self) -> bool: ...

def inflate_bgzip(packed: NDArray[np.uint8], out: NDArray[np.uint8]) -> Inflated: ...

NO_VARIANT: int

def variant_keys(columns: list[Texts]) -> NDArray[np.uint64]: ...
def spell_variants(columns: list[Texts]) -> Texts: ...

@final
class VariantHits:
    @property
    def rows(self) -> NDArray[np.uint32]: ...
    @property
    def variants(self) -> NDArray[np.uint32]: ...
    @property
    def other_alleles(self) -> NDArray[np.uint32]: ...
    @property
    def other_bases(self) -> NDArray[np.uint32]: ...
    @property
    def n_without_key(self) -> int: ...

@final
class Sifted:
    @property
    def lines(self) -> bytes: ...
    @property
    def n_dropped(self) -> int: ...

@final
class VariantIndex:
    @staticmethod
    def of(keys: NDArray[np.uint64]) -> tuple[NDArray[np.uint32], VariantIndex]: ...
    def __len__(self) -> int: ...
    def keys(self) -> NDArray[np.uint64]: ...
    def sites(self) -> NDArray[np.uint32]: ...
    def find(self, columns: list[Texts]) -> VariantHits: ...
    def sift(
        self, block: NDArray[np.uint8], builds: list[list[int]], separator: int, n_columns: int
    ) -> Sifted | None: ...

@final
class BestScore:
    def __new__(cls, highest: bool, by_size: bool) -> BestScore: ...
    def of_cells(self, cells: Texts) -> tuple[NDArray[np.float64], int | None]: ...
    def of_items(self, scores: NDArray[np.float64], items: NDArray[np.uint32], n_items: int) -> NDArray[np.float64]: ...

@final
class InfoPer:
    RECORD: ClassVar[InfoPer]
    ALTERNATE: ClassVar[InfoPer]
    ALLELE: ClassVar[InfoPer]
    FLAG: ClassVar[InfoPer]

@final
class VcfRows:
    @property
    def records(self) -> NDArray[np.uint32]: ...
    @property
    def offsets(self) -> list[NDArray[np.int64]]: ...
    @property
    def data(self) -> list[NDArray[np.uint8]]: ...

def vcf_rows(alternates: Texts, infos: Texts | None, keys: list[tuple[str, InfoPer]]) -> VcfRows: ...

@final
class LocalRatios:
    def __new__(
        cls,
        benign: NDArray[np.float64],
        pathogenic: NDArray[np.float64],
        reference: NDArray[np.float64],
        repeats: NDArray[np.float64],
        *,
        n_labelled: float,
        reference_share: float,
        least_count: float,
        rounding: float,
    ) -> LocalRatios: ...
    def ratios(self, scores: list[float], resamples: tuple[int, int, int] | None) -> NDArray[np.float64]: ...
    def thresholds(self, levels: list[float], resamples: tuple[int, int, int] | None) -> NDArray[np.float64]: ...

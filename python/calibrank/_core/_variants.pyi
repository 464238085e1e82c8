from typing import final

import numpy as np
from numpy.typing import NDArray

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

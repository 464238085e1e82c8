from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Rows: TypeAlias = NDArray[np.uint32]
_Counts: TypeAlias = NDArray[np.uint64]
_Keys: TypeAlias = NDArray[np.int64]

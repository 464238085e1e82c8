# The extension module. Each file beside this one describes the file of that name in rust/bindings/src.
from ._chance import *  # noqa: F403
from ._columns import *  # noqa: F403
from ._directions import *  # noqa: F403
from ._grouped import *  # noqa: F403
from ._ids import *  # noqa: F403
from ._matrix import *  # noqa: F403
from ._model import *  # noqa: F403
from ._objects import *  # noqa: F403
from ._prediction import *  # noqa: F403
from ._ranking import *  # noqa: F403
from ._text import *  # noqa: F403
from ._variants import *  # noqa: F403

__version__: str
DEBUG_BUILD: bool

def thread_count() -> int: ...
def simd_levels() -> tuple[str, list[str]]: ...
